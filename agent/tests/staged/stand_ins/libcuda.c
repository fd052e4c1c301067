/* A libcuda for a machine with GPUs. Its "GPU" is host memory, and it knows the one kernel that the agent launches. */
#include "machine.h"

static int visible[16], count;

int cuInit(unsigned flags) {
    misbehave();
    usleep(1000 * figure("cuInit_ms", 0));
    trace("loaded by user", geteuid());
    int gpus = figure("gpus", 1), status = figure("cuInit", 0);
    char *list = getenv("CUDA_VISIBLE_DEVICES"), *end;
    count = 0;
    if (!list)
        for (; count < gpus; count++) visible[count] = count;
    for (; list && count < 16; list = *end == ',' ? end + 1 : NULL) {
        long index = strtol(list, &end, 10);
        if (end == list || index < 0 || index >= gpus) break;
        visible[count++] = index;
    }
    return status ? status : count ? 0 : 100;
}

int cuDriverGetVersion(int *version) { return *version = figure("cuda", 12020), 0; }
#ifndef INCOMPLETE
int cuDeviceGetCount(int *result) { return *result = count, 0; }
#endif
int cuDeviceGet(int *device, int ordinal) { return ordinal < count ? (*device = visible[ordinal], 0) : 101; }
int cuDeviceGetName(char *name, int length, int device) { return snprintf(name, length, "Stand-in GPU"), 0; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { return *bytes = 16UL << 30, 0; }

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    switch (attribute) {
    case 20: *value = of_gpu("mode", device, 0); break;
    case 33: *value = device + 1; break;
    case 75: *value = figure("capability", 86) / 10; break;
    case 76: *value = figure("capability", 86) % 10; break;
    default: *value = 0;
    }
    return 0;
}

int cuDevicePrimaryCtxRetain(void **context, int device) {
    trace("context on GPU", device);
    return *context = visible, figure("context", 0);
}

int cuCtxSetCurrent(void *context) { return context == visible ? 0 : 201; }
int cuCtxSynchronize(void) { return figure("synchronize", 0); }
int cuMemAlloc_v2(void **memory, size_t bytes) { return *memory = calloc(bytes, 1), 0; }
int cuMemcpyDtoH_v2(void *to, void *from, size_t bytes) { return memcpy(to, from, bytes), 0; }
int cuModuleLoadData(const char **module, const char *ptx) { return *module = ptx, figure("compile", 0); }
int cuModuleGetFunction(void **kernel, const char *module, const char *name) { return strstr(module, name) ? 0 : 500; }

int cuLaunchKernel(void *kernel, unsigned gx, unsigned gy, unsigned gz, unsigned x, unsigned y, unsigned z,
                   unsigned shared, void *stream, unsigned ***parameters, void **extra) {
    for (unsigned thread = 0; thread < x; thread++) (*parameters[0])[thread] = 3 * thread + 1;
    (*parameters[0])[7] ^= figure("flipped_bits", 0);
    return 0;
}
