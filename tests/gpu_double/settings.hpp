#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

// Models of CUDA and NCCL over host memory. These variables describe the host:
//
//   FAKE_GPUS=N          its GPUs (8), less those that CUDA_VISIBLE_DEVICES hides
//   FAKE_GPU_PCI=A,B     their addresses, and so their number (a DGX H100's)
//   FAKE_GUARD=1         the CPU faults on GPU memory, as on a real one. So does an emulated NIC
//   FAKE_NCCL_VERSION=N  as ncclGetVersion gives it (the header's)
//   FAKE_ENQUEUE_US=N    the CPU time of a call that queues a collective
//   FAKE_COLL_US=N       the least time of a collective on the GPU
//   FAKE_PROXY=N         a collective takes N hand-offs of 20 µs by NCCL's proxy thread
//   FAKE_RXE=1           NCCL connects QPs, which carry nothing, from the rxe of its GPU's number
//   FAKE_TRACE=1         NCCL's calls are printed
//   FAKE_FAULT=A,B@3     faults, on every rank or on one:
//     notready     the fabric manager is not running      countHang    the driver never starts
//     busy         another process holds the GPU          ptx          the driver is too old
//     kernelHang   kernels never end                      noKernel     kernels do nothing
//     ipc          peers' memory cannot be mapped         initFail     NCCL finds no network
//     initHang     NCCL never connects                    connectHang  nor does its first call
//     collHang     its fourth collective never ends       remoteError  or fails
//     wrongSum     one bit of every sum is wrong
//
// A call that CUDA or NCCL leaves undefined aborts the process.
namespace gpu_double {

using Clock = std::chrono::steady_clock;

long setting(const char* name, long usual = 0);
bool has_fault(std::string_view name);
const std::vector<std::string>& visible_gpus();

[[noreturn]] void misuse(std::string_view what);
/// As in the real runtime, the process's exit handlers then wait for this call.
[[noreturn]] void hang();
void trace(const std::string& line);

}  // namespace gpu_double
