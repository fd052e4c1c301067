/* An NVML for a machine with GPUs. A device's handle is its index plus one. */
#include "machine.h"

struct memory { unsigned version; unsigned long long total, reserved, free, used; };
struct pci { char legacy[16]; unsigned domain, bus, device, id, subsystem; char address[32]; };
struct process { unsigned pid; unsigned long long memory; unsigned instance, compute_instance; };

int nvmlInit_v2(void) { return misbehave(), figure("nvmlInit", 0); }
int nvmlDeviceGetCount_v2(unsigned *count) { return *count = figure("gpus", 1), 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, long *gpu) { return *gpu = index + 1, of_gpu("handle", index, 0); }
int nvmlDeviceGetName(long gpu, char *name, unsigned length) { return snprintf(name, length, "Stand-in GPU"), 0; }
int nvmlDeviceGetComputeMode(long gpu, unsigned *mode) { return *mode = of_gpu("mode", gpu - 1, 0), 0; }
int nvmlDeviceGetMaxMigDeviceCount(long gpu, unsigned *count) { return *count = 7, 0; }

int nvmlDeviceGetPciInfo_v3(long gpu, struct pci *pci) {
    *pci = (struct pci){.bus = gpu};
    return 0;
}

int nvmlDeviceGetMemoryInfo_v2(long gpu, struct memory *memory) {
    if (figure("shares_host_memory", 0)) return 3;
    memory->total = 16ULL << 30;
    memory->used = of_gpu("used_mib", gpu - 1, 4) << 20;
    memory->free = memory->total - memory->used;
    return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(long gpu, unsigned *count, struct process *processes) {
    long pid = of_gpu("holder", gpu - 1, 0);
    *count = pid != 0;
    if (pid && !processes) return 7;
    if (pid) *processes = (struct process){.pid = pid, .memory = of_gpu("used_mib", gpu - 1, 4) << 20};
    return 0;
}

int nvmlDeviceGetMigMode(long gpu, unsigned *current, unsigned *pending) {
    return *current = *pending = figure("mig", 0), 0;
}

int nvmlDeviceGetMigDeviceHandleByIndex(long gpu, unsigned index, long *instance) {
    return index < figure("mig_instances", 0) ? 0 : 6;
}

int nvmlDeviceGetTotalEccErrors(long gpu, int type, int counter, unsigned long long *errors) {
    return *errors = of_gpu("ecc", gpu - 1, 0), 0;
}
