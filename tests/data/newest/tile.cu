#include <cuda_tile.h>

extern "C" __tile_global__ void marker(int *mark) {
    *mark = 1;
}
