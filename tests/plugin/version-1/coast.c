/* An ODE plugin of abi version 1 whose state and times are floats. It solves y' = 1 exactly, over one span for all
   samples and with one output time, and counts the steps that largestStep asks for. Never change it. */
#include <stdint.h>

struct Time { double value; const double* doubles; const float* floats; uint64_t stride; };
struct Slots { struct Time from, to; double relTol, firstStep, largestStep, step; uint64_t length; float* time;
               uint32_t* counts; const float* saveAt; uint64_t saveCount; float* saved; double absTol;
               float* y; uint64_t stride; };
struct Call { uint32_t size, maxSteps; uint64_t length; const void* unused[3]; uint32_t* steps; uint8_t* status; };
struct Range { uint64_t begin, end; };
struct Worker { uint32_t size, thread; uint64_t fairShare; void* scratch; const uint8_t* abandoned; void* context;
                struct Range (*claim)(void*); };
struct Program { uint32_t size, lanes; uint64_t scratchBytes;
                 void (*run)(const struct Call*, const struct Slots*, const struct Worker*); };
struct Column { uint32_t size, role, type, components; const char* name; const void* defaultValue; uint64_t bins;
                double resolution; int64_t batches; };
struct Plugin { uint32_t size, abi, kind, columnCount; const struct Column* const* columns;
                const struct Program *body, *start; const char* method; uint64_t adaptive; };

static void run(const struct Call* call, const struct Slots* s, const struct Worker* worker) {
    for (struct Range range; range = worker->claim(worker->context), range.begin < range.end;) {
        for (uint64_t i = range.begin; i < range.end; ++i) {
            s->saved[i] = s->y[i] + (s->saveAt[0] - (float)s->from.value);
            s->y[i] += (float)(s->to.value - s->from.value);
            s->time[i] = (float)s->to.value;
            s->counts[i] = call->steps[i] = (uint32_t)((s->to.value - s->from.value) / s->largestStep + 0.5);
            s->counts[s->length + i] = 0;
            s->counts[2 * s->length + i] = 1;
            call->status[i] = 1;
        }
    }
}

const struct Plugin* eagle_plugin(void) {
    static const struct Column y = {sizeof y, 0, 9, 0, "y", 0, 0, 0, 0};
    static const struct Column* const columns[] = {&y};
    static const struct Program body = {sizeof body, 1, 0, run};
    static const struct Plugin plugin = {sizeof plugin, 1, 2, 1, columns, &body, 0, "Exact", 1};
    return &plugin;
}
