project('first', 'cuda')

executable('first', 'first.cu', dependencies: dependency('kernfit', static: true))
