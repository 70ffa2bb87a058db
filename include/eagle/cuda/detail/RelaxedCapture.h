// Lets a thread free or allocate without breaking a stream capture that is under way.
#pragma once

#include <cuda_runtime_api.h>
#include <eagle/cuda/detail/Check.h>

namespace eagle::cuda::detail {

/// While it lives, this thread may make the calls that a capture on any thread would otherwise forbid.
class RelaxedCapture : eagle::detail::Pinned {
public:
    RelaxedCapture() noexcept { exchange(); }
    ~RelaxedCapture() { exchange(); }

private:
    void exchange() noexcept { ignore(cudaThreadExchangeStreamCaptureMode(&mode_)); }

    cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

}  // namespace eagle::cuda::detail
