// The boundary between a plugin and the program that loads it, in plain C. docs/plugin-format.md explains it.
// A struct with a `size` may grow at its end, save EagleCall; any other change needs a new version.
#pragma once

// NOLINTBEGIN(modernize-*, performance-enum-size): this is C
#ifdef __CUDACC_RTC__
#include <cuda/std/cstdint>
#else
#include <stdint.h>
#endif

enum { eagleAbiVersion = 2 };

// One for each column, in order and without gaps, these slots say where a call's data is.

typedef struct {
    void* data;
    uint64_t stride;  // elements from one component of a Vec to the next
} EagleArraySlot;

typedef struct {
    EagleArraySlot array;
    uint64_t goesOn;  // if not 0, a sample starts from the array's value, not from zero. Abi 1 lacks it
} EagleOutputSlot;

/// The value follows, padded to a multiple of 8 bytes.
typedef struct {
    const void* address;  // of a value to use in its place, or null
} EagleParameterSlot;

typedef struct {
    const void* data;
    uint64_t length;
    int* faultTaken;    // the first bad index sets this to 1,
    void* fault;        // and is recorded here,
    const char* label;  // with this and `column`
    int64_t column;
} EagleTableSlot;

typedef struct {
    uint64_t firstSample;
} EagleIndexSlot;

typedef struct {
    const void* seed;
    uint64_t* draws;
    uint64_t* shifts;
} EagleRandomSlot;

typedef struct {
    uint64_t firstSample;
    uint64_t bins;
    uint32_t places;
    uint32_t tinyPlaces;
    double perUnit;
    void* low;
    void* high;
    void* held;
    uint32_t heldEach;
    uint32_t holders;
} EagleTallySlot;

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

/// A GPU kernel's one argument is this, followed by the slots.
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

/// One of the host's threads. A plugin starts none.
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
    void (*run)(const EagleCall* call, const void* slots, const EagleWorker* worker);
} EagleProgram;

typedef struct {
    uint32_t size;
    uint32_t role;
    uint32_t type;
    uint32_t components;
    const char* name;
    const void* defaultValue;  // or null
    uint64_t bins;
    double resolution;
    int64_t batches;
} EagleColumn;

/// What the one entry point returns: `const EaglePlugin* eagle_plugin(void)`.
typedef struct {
    uint32_t size;
    uint32_t abi;
    uint32_t kind;
    uint32_t columnCount;
    const EagleColumn* const* columns;
    const EagleProgram* body;
    const EagleProgram* start;  // or null
    const char* method;         // of an ODE, or null
    uint64_t adaptive;
    uint64_t stops;  // from version 2 on
} EaglePlugin;
// NOLINTEND(modernize-*, performance-enum-size)
