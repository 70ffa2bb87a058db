// How any program is called, in plain C. It is part of a plugin's boundary, which plugin/detail/Abi.h completes.
#pragma once

// NOLINTBEGIN(modernize-*, performance-enum-size): this is C
#ifdef __CUDACC_RTC__
#include <cuda/std/cstdint>
#else
#include <stdint.h>
#endif

/// A GPU kernel's one argument is this, followed by the program's own.
typedef struct {
    uint32_t size;
    uint32_t maxSteps;

    // The samples.
    uint64_t length;
    const void* limit;        // a 64-bit bound on their indices, or null
    const uint32_t* indices;  // a list of them, or null
    const uint32_t* listed;   // and its length

    // For a body that is run until done.
    uint32_t* steps;
    uint8_t* status;
    void* signals;  // progress and cancellation, or null

    // For a GPU.
    uint64_t threads;  // in the grid
    void* counters;
    uint32_t tuning[4];  // unused, and zero

    // From version 2 on. A GPU's scheduler raises a fault here if a sample reaches maxSteps, unless these are null.
    int* faultTaken;
    void* fault;
    const char* label;
    const char* advice;
} EagleCall;

typedef struct {
    uint64_t begin;
    uint64_t end;
} EagleRange;

/// One of the host's threads. A program starts none.
typedef struct {
    uint32_t size;
    uint32_t thread;
    uint64_t fairShare;  // the most samples to hold at once
    void* scratch;
    const uint8_t* abandoned;  // becomes 1 when another thread has failed
    void* context;
    EagleRange (*claim)(void* context);  // the next samples, or an empty range
    void (*fail)(void* context, const char* message);
} EagleWorker;

typedef struct {
    uint32_t size;
    uint32_t lanes;  // ranges do best with a multiple of this
    uint64_t scratchBytes;
    void (*run)(const EagleCall* call, const void* arguments, const EagleWorker* worker);
} EagleProgram;

/// Where rows wait until a call has ended.
typedef struct {
    uint64_t* counts;   // of each sample's rows
    uint64_t* claimed;  // how many places are taken
    void* tags;
    void* rows;
    uint64_t room;
    void* held;  // the places of each CPU thread
    uint64_t holders;
} EagleRecordsSlot;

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

    // From version 2 on.
    EagleTime ownTimes;            // if it has a pointer, `saveCount` for each sample, in the place of saveAt
    const EagleRecordsSlot* logs;  // in the device's memory, one for each logged event
} EagleSolveSlot;
// NOLINTEND(modernize-*, performance-enum-size)
