// Uses each compiled part of the library: it runs a plugin on this rank's device, with a checkpoint, and
// prints a table.
#include <eagle/checkpoint.h>
#include <eagle/distributed.h>
#include <eagle/ensemble.h>
#include <eagle/io.h>
#include <eagle/plugin.h>

#include <iostream>

int main() try {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    const eagle::Device device = eagle::distributed::join(MPI_COMM_WORLD).device();

    const eagle::Array<double> height(device, {4.905});
    const eagle::Array<double> speed(device, 1);
    const eagle::Array<double> drag(device, 1);
    const auto fall = eagle::plugin::Plugin::load("fall.eagle");
    std::vector<std::uint32_t> steps(1);
    const eagle::Ensemble ensemble(device, 1, {.checkpoint = eagle::Checkpoint("saved", "one drop")});
    const auto output = ensemble.output<std::uint32_t>(steps);
    ensemble.run([&](const eagle::Chunk& chunk) {
        chunk.store(output, fall.run(chunk, {{"height", height}, {"speed", speed}, {"drag", drag}}).steps);
    });

    eagle::io::TableWriter table("-", {"version", "steps"});
    table.text(EAGLE_VERSION).number(steps[0]).endRow();
    table.commit();
    MPI_Finalize();
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
