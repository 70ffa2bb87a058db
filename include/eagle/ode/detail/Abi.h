// What a solve tells its solver, in plain C. It is part of a plugin's boundary, which plugin/detail/Abi.h completes.
#pragma once

#include <eagle/run/detail/Abi.h>

// NOLINTBEGIN(modernize-*, performance-enum-size): this is C
typedef struct {
    double value;  // if both pointers are null
    const double* doubles;
    const float* floats;
    uint64_t stride;
} EagleTime;

/// Before an ODE's columns. A double for each component follows: its absolute tolerance.
typedef struct {
    EagleTime from;
    EagleTime to;
    double relTol;
    double firstStep;
    double largestStep;
    double step;  // for an adaptive method, from version 2 on: the largest step as a share of a sample's span
    uint64_t length;
    void* time;        // these and saveAt are doubles; in version 1 they have the state's type
    uint32_t* counts;  // `length` each of accepted trials, rejected trials and saved states
    const void* saveAt;
    uint64_t saveCount;
    void* saved;
} EagleSolveSlot;
// NOLINTEND(modernize-*, performance-enum-size)
