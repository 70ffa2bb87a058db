// An ensemble that keeps its finished chunks.
#pragma once

#include <eagle/checkpoint.h>
#include <eagle/eagle.h>
#include <eagle/ensemble.h>

#include "Bodies.h"

namespace reference::checkpoints {

using bodies::Halve;

inline void run(const eagle::Device& device) {
    // begin: checkpoint
    const double start = 100.0;
    const eagle::Checkpoint checkpoint("halved", "version 1, from " + std::to_string(start));

    const eagle::Ensemble ensemble(device, 100'000, {.chunk = 8192, .checkpoint = checkpoint});
    const auto remains = ensemble.total<double>(eagle::Sum{});
    int chunks = 0;
    ensemble.run([&](const eagle::Chunk& chunk) {
        const eagle::Array<double> x(device, std::vector(chunk.size(), start));
        eagle::runUntilDone(chunk, Halve{}, {}, x);
        chunk.reduce(remains, x);
        ++chunks;
    });
    std::cout << remains.value() << " remain, and " << chunks << " chunks ran\n";
    // end: checkpoint
}

}  // namespace reference::checkpoints
