// Raises the default step limit's fault for a plugin of abi 1, whose GPU scheduler does not.
#pragma once

#include <eagle/run/detail/Run.h>

#include <cstddef>

#include "GpuLibrary.h"

namespace eagle::plugin::detail {

/// The argument of the kernel below, which reads it by these offsets.
struct FindUnfinished {
    const Status* status;
    const std::uint32_t* steps;
    std::uint64_t length;
    std::uint64_t maxSteps;
    eagle::detail::LimitAlarm alarm;
};

static_assert(offsetof(FindUnfinished, alarm) == 32 && sizeof(FindUnfinished) == 64);
static_assert(offsetof(eagle::detail::Fault, length) == 24 && offsetof(eagle::detail::Fault, kind) == 32 &&
              offsetof(eagle::detail::Fault, advice) == 40);
static_assert(static_cast<int>(Status::StepLimit) == 2 &&
              static_cast<int>(eagle::detail::Fault::Kind::SampleUnfinished) == 3);

/// A thread for each sample does what FaultSlot::raise does, if the sample ended at the limit. It is PTX, since the
/// loader is built without nvcc.
inline constexpr const char* findUnfinishedCode = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .entry find_unfinished(.param .align 8 .b8 arguments[64])
{
    .reg .pred %done;
    .reg .b32 %block, %threads, %thread, %small;
    .reg .b64 %sample, %address, %limit, %record, %word;

    mov.u32 %block, %ctaid.x;
    mov.u32 %threads, %ntid.x;
    mov.u32 %thread, %tid.x;
    cvt.u64.u32 %word, %thread;
    mad.wide.u32 %sample, %block, %threads, %word;
    ld.param.u64 %word, [arguments+16];  // length
    setp.ge.u64 %done, %sample, %word;
    @%done ret;

    ld.param.u64 %address, [arguments];  // status
    add.u64 %address, %address, %sample;
    ld.u8 %small, [%address];
    setp.ne.u32 %done, %small, 2;
    @%done ret;

    ld.param.u64 %address, [arguments+8];  // steps
    mad.lo.u64 %address, %sample, 4, %address;
    ld.u32 %small, [%address];
    cvt.u64.u32 %word, %small;
    ld.param.u64 %limit, [arguments+24];  // maxSteps
    setp.ne.u64 %done, %word, %limit;
    @%done ret;

    ld.param.u64 %address, [arguments+32];  // alarm.faults.taken
    atom.exch.b32 %small, [%address], 1;
    setp.ne.u32 %done, %small, 0;
    @%done ret;

    ld.param.u64 %record, [arguments+40];  // alarm.faults.record
    st.u64 [%record+24], %limit;
    mov.u32 %small, 3;
    st.u8 [%record+32], %small;
    ld.param.u64 %word, [arguments+56];  // alarm.advice
    st.u64 [%record+40], %word;
    membar.sys;
    ld.param.u64 %word, [arguments+48];  // alarm.operation
    st.u64 [%record], %word;
    ret;
}
)";

#if EAGLE_CUDA
/// Its library is never unloaded, since CUDA may shut down first.
inline const eagle::detail::Kernel& findUnfinishedKernel(const Device& device) {
    static const GpuLibrary& library = *new GpuLibrary({findUnfinishedCode});
    return library.kernel("the check of a plugin's step limit", device, "find_unfinished");
}
#endif

}  // namespace eagle::plugin::detail
