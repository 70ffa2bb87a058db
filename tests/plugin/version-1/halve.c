/* A plugin of abi version 1, written against the format's page and none of the headers. Never change it: plugins like
 * it are stored, and must keep running. It halves x until x is at most `floor`, and writes each sample's index. */
#include <stdint.h>

struct Call { uint32_t size, maxSteps; uint64_t length; const void* limit; const uint32_t *indices, *listed;
              uint32_t* steps; uint8_t* status; uint64_t* signals; };
struct Range { uint64_t begin, end; };
struct Worker { uint32_t size, thread; uint64_t fairShare; void* scratch; const uint8_t* abandoned; void* context;
                struct Range (*claim)(void*); void (*fail)(void*, const char*); };
struct Slots { double* x; uint64_t xStride; const float* floorAddress; float floor; uint64_t first;
               uint64_t* number; uint64_t numberStride; };
struct Program { uint32_t size, lanes; uint64_t scratchBytes;
                 void (*run)(const struct Call*, const struct Slots*, const struct Worker*); };
struct Column { uint32_t size, role, type, components; const char* name; const void* defaultValue; uint64_t bins;
                double resolution; int64_t batches; };
struct Plugin { uint32_t size, abi, kind, columnCount; const struct Column* const* columns;
                const struct Program *body, *start; const char* method; uint64_t adaptive; };

static void run(const struct Call* call, const struct Slots* slots, const struct Worker* worker) {
    const float floor = slots->floorAddress ? *slots->floorAddress : slots->floor;
    for (struct Range range; range = worker->claim(worker->context), range.begin < range.end;) {
        for (uint64_t k = range.begin; k < range.end; ++k) {
            const uint64_t i = call->indices ? call->indices[k] : k;
            if (slots->x[i] < 0) {
                worker->fail(worker->context, "x is negative");
                return;
            }
            uint32_t steps = 0;
            do slots->x[i] /= 2;
            while (++steps < call->maxSteps && slots->x[i] > floor);
            slots->number[i] = slots->first + i;
            call->steps[i] = steps;
            call->status[i] = slots->x[i] > floor ? 2 : 1;
            if (call->signals) __atomic_fetch_add(call->signals, 1, __ATOMIC_RELAXED);
        }
    }
}

static const float one = 1;
static const struct Column x = {56, 0, 10, 0, "x", 0, 0, 0, 0}, floorColumn = {56, 3, 9, 0, "floor", &one, 0, 0, 0},
                           indexColumn = {56, 5, 8, 0, "index", 0, 0, 0, 0}, number = {56, 2, 8, 0, "number", 0, 0, 0, 0};
static const struct Column* const columns[] = {&x, &floorColumn, &indexColumn, &number};
static const struct Program body = {24, 1, 0, run};
static const struct Plugin plugin = {56, 1, 1, 4, columns, &body, 0, 0, 0};

const struct Plugin* eagle_plugin(void) { return &plugin; }
