// The questions that steer a recorded loop or branch. Each is plain data, asked by one thread of either back end.
#pragma once

#include <eagle/core/Status.h>
#include <eagle/data/detail/Fault.h>

namespace eagle::detail {

struct Always {
    EAGLE_HD bool operator()() const { return true; }
};

template <class T> struct IsNonZero {
    static_assert(stl::is_arithmetic_v<T>, "a condition is a Scalar of a number or a bool");
    const T* value;

    EAGLE_HD bool operator()() const { return *value != T{}; }
};

struct LoopState {
    stl::uint32_t* steps;
    Status* status;
    stl::uint32_t maxSteps;
    LimitAlarm alarm;
};

struct BeginLoop {
    LoopState loop;

    EAGLE_HD bool operator()() const {
        *loop.steps = 0;
        return loop.maxSteps > 0;
    }
};

/// A loop whose condition ends on its last allowed pass is Done.
EAGLE_HD constexpr Status statusAfterPass(bool goesOn, stl::uint32_t steps, stl::uint32_t maxSteps) {
    if (!goesOn) return Status::Done;
    return steps == maxSteps ? Status::StepLimit : Status::Running;
}

template <class Condition> struct EndPass {
    LoopState loop;
    Condition goesOn;

    EAGLE_HD bool operator()() const {
        const stl::uint32_t steps = *loop.steps + 1;
        const Status status = statusAfterPass(goesOn(), steps, loop.maxSteps);
        *loop.steps = steps;
        *loop.status = status;
        if (status == Status::StepLimit) loop.alarm.raise(Fault::Kind::LoopUnfinished, loop.maxSteps);
        return status == Status::Running;
    }
};

/// The CUDA conditions that a decision sets: one to its answer, and perhaps one to the opposite.
struct GpuConditions {
    unsigned long long ifYes = 0;
    unsigned long long ifNo = 0;
    bool hasNo = false;
};

template <class Question> struct DecisionArguments {
    Question question;
    GpuConditions conditions;
};

}  // namespace eagle::detail
