# Reads the wheels that were published since the last run, and proposes the new rows.
name: catalogue

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  read:
    runs-on: ubuntu-24.04
    container: debian:bookworm
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: scripts/install-dependencies.sh build test && make test-build
      # The next run goes on with the builds that are left unread.
      - run: .venv/bin/python scripts/catalogue/refresh.py --minutes 240
      - run: make test-build && .venv/bin/python -m pytest -q tests/cli/test_catalogue.py
      - uses: actions/upload-artifact@v4
        with:
          name: catalogue
          path: data/catalogue.tsv

  # Only this job may write, and it reads no wheel.
  propose:
    needs: read
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      pull-requests: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: catalogue
          path: data
      - run: |
          git diff --quiet && exit
          git switch -c catalogue
          git -c user.name=catalogue -c user.email=catalogue@invalid commit -am "Refresh the catalogue"
          git push --force origin catalogue
          gh pr list --head catalogue | grep -q . || gh pr create --fill --head catalogue
