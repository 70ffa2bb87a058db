// A view of an instantiated graph, to launch from the host or from a kernel.
#pragma once

#include <cuda_runtime_api.h>
#include <eagle/cuda/Launcher.h>
#include <muda/Config.h>

#include <cstdio>
#include <string_view>

namespace muda {

/// A view of a graph, to launch from the host or from a kernel. It is trivially copyable, and valid while its
/// ComputeGraph or Launcher lives, which a kernel cannot check. It follows their later changes.
///
/// A launch from a kernel returns a `cudaError_t`, and prints a failure, such as that the graph was not built for
/// device launch. CUDA refuses to launch the calling kernel outside a graph. Nothing checks that the graph is not
/// launched again, from either side, or changed, while it runs.
class GraphViewer {
public:
    /// Views nothing; launching it is an error.
    GraphViewer() = default;

    /// Views a Launcher, whose changes are uploaded at once.
    GraphViewer(const eagle::cuda::Launcher& launcher)
        : GraphViewer(detail::LauncherAccess::instance(launcher, "GraphViewer")) {}

    /// The viewer would outlive a temporary, so keep the Launcher in a variable.
    GraphViewer(const eagle::cuda::Launcher&& keepTheLauncherInAVariable) = delete;

#ifdef __CUDACC__
    /// From a kernel that itself runs in a graph: starts this graph at once, beside the caller's. CUDA allows 120 of
    /// these in a run of the calling graph.
    __device__ cudaError_t fire_and_forget() const { return launch_from_device(cudaStreamGraphFireAndForget); }

    /// From a kernel that itself runs in a graph: starts this graph when the caller's graph has finished. CUDA allows
    /// 255 of these to be pending.
    __device__ cudaError_t tail_launch() const { return launch_from_device(cudaStreamGraphTailLaunch); }
#endif

    /// Whether kernels may launch it.
    MUDA_GENERIC bool is_device_launchable() const MUDA_NOEXCEPT { return for_device_ != nullptr; }

private:
    friend class ComputeGraph;
    friend class GraphLaunch;

    using HostLaunch = void (*)(void* owner, cudaStream_t stream, std::string_view operation);

    explicit GraphViewer(detail::Instance<>& instance)
        : for_device_(instance.isForDevice() ? instance.exec() : nullptr),
          owner_(&instance),
          lifetime_(instance.lifetime().token()),
          host_launch_([](void* owner, cudaStream_t stream, std::string_view operation) {
              static_cast<detail::Instance<>*>(owner)->launch(stream, operation);
          }) {}

#ifdef __CUDACC__
    // A kernel cannot throw, and callers seldom read a status, so a failure is printed too.
    __device__ cudaError_t launch_from_device(cudaStream_t mode) const {
        if (!is_device_launchable()) {
            printf("muda::GraphViewer: the graph was not built for device launch\n");
            return cudaErrorNotSupported;
        }
        const cudaError_t status = cudaGraphLaunch(for_device_, mode);
        if (status != cudaSuccess) printf("muda::GraphViewer: a device launch failed with CUDA error %d\n", status);
        return status;
    }
#endif

    cudaGraphExec_t for_device_ = nullptr;
    void* owner_ = nullptr;
    eagle::cuda::detail::Lifetime::Token lifetime_;
    HostLaunch host_launch_ = nullptr;
};

}  // namespace muda
