// The few calls made to the CUDA driver directly, and all that differs between CUDA 12 and 13.
//
// The runtime cannot read a kernel node that a library launched through the driver. The calls are looked up through
// the runtime, so a program need not link the driver, and still starts on a machine without one.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <eagle/cuda/detail/Check.h>

namespace eagle::cuda::detail {

/// A driver function as CUDA 12.4 declares it.
template <class Function> Function* driverFunction(const char* name) {
    void* function = nullptr;
#if CUDART_VERSION >= 13000
    check(cudaGetDriverEntryPointByVersion(name, &function, 12040, cudaEnableDefault), name);
#else
    check(cudaGetDriverEntryPoint(name, &function, cudaEnableDefault), name);
#endif
    if (function == nullptr) fail(name, "the NVIDIA driver lacks this call; it must support CUDA 12.4 or later");
    return reinterpret_cast<Function*>(function);
}

// The forms of these calls that know of edge data.
#if CUDART_VERSION >= 13000
inline constexpr auto addNode = cudaGraphAddNode;
inline constexpr auto getDependencies = cudaGraphNodeGetDependencies;
inline constexpr auto getCaptureInfo = cudaStreamGetCaptureInfo;
#else
inline constexpr auto addNode = cudaGraphAddNode_v2;
inline constexpr auto getDependencies = cudaGraphNodeGetDependencies_v2;
inline constexpr auto getCaptureInfo = cudaStreamGetCaptureInfo_v3;
#endif

struct Driver {
    static const Driver& get() {
        static const Driver driver;
        return driver;
    }

    template <class Function> struct Call {
        Function* function;

        Call(const char* name) : function(driverFunction<Function>(name)) {}

        // The runtime's codes have the driver's numbers.
        cudaError_t operator()(auto... arguments) const { return static_cast<cudaError_t>(function(arguments...)); }
    };

    Call<decltype(cuGraphKernelNodeGetParams)> getKernelNode = "cuGraphKernelNodeGetParams";
    Call<decltype(cuGraphExecKernelNodeSetParams)> setKernelNode = "cuGraphExecKernelNodeSetParams";
    Call<decltype(cuCtxGetId)> getContextId = "cuCtxGetId";
    Call<decltype(cuKernelGetFunction)> getFunction = "cuKernelGetFunction";
    Call<decltype(cuFuncGetName)> getName = "cuFuncGetName";
    Call<decltype(cuFuncGetParamInfo)> getParameter = "cuFuncGetParamInfo";
    Call<decltype(cuLibraryLoadData)> loadLibrary = "cuLibraryLoadData";
    Call<decltype(cuLibraryGetKernel)> getKernel = "cuLibraryGetKernel";
    Call<decltype(cuLibraryUnload)> unloadLibrary = "cuLibraryUnload";
};

}  // namespace eagle::cuda::detail
