// Blocks the host until a stream has finished.
#pragma once

#include <cuda_runtime_api.h>
#include <eagle/cuda/detail/KeepAlive.h>
#include <eagle/cuda/detail/Mailbox.h>
#include <eagle/cuda/detail/StreamRef.h>

namespace eagle::cuda::detail {

/// Refuses a stream that is being captured, and leaves every capture intact.
inline void drain(StreamRef stream, std::string_view operation) {
    if (stream.isCapturing(operation)) fail(operation, "cannot synchronize a stream while it is being captured");
    const RelaxedCapture relaxed;
    check(cudaStreamSynchronize(stream.get()), operation);
    releaseRetired();
}

/// Rethrows the first exception of the stream's host callbacks and host nodes, if there was one.
inline void rethrowFailureOf(StreamRef stream) {
    Failures::pending().rethrow([&](const Mailbox& mailbox) { return mailbox.stream == stream.identity(); });
}

}  // namespace eagle::cuda::detail
