// The chunked runtime under Ensemble and the command. A process on its own is the case of one rank.
//
// Each of the two describes its run as a `Workload`: a source of chunks, the work on one, a sink for each result, the
// `ChunkSizes`, and perhaps a `Store`. `runWorkload` has the ranks agree on the run's `Identity`, runs the chunks, and
// adds up the tallies.
//
// - `Transport`: Sends `Message`s without waiting. `MpiTransport` is the only one that knows MPI. It polls and sleeps,
//   since MPI's waits spin.
// - `Collective`: One round of reports to rank 0, and its answer. Every rank closes it whatever happens, so a failure
//   reaches all.
// - `Dispatcher`: On rank 0: reads chunks in order, takes each from the store or sends it to a rank, and feeds the
//   sinks in order. It holds at most 128 MB that wait for an earlier chunk.
// - `Worker`, `DeviceChunk`: A rank's thread for chunks, and one chunk's way onto the device and back.
// - `TreeMerger`, `TallySum`: Join the chunks' reductions and tallies.
// - `Store`: A checkpoint's folder. It is compiled in `src/checkpoint/`, and `Ensemble` reaches it only through a
//   pointer in `Checkpoint`, so other programs link nothing.
//
// An `Ensemble`'s chunks (`EnsembleWorkload.h`) never depend on the ranks, since the caller's function could tell. The
// command's (`apps/eagle/Run.cpp`) may, and each is still a node of the tree.
#pragma once

#include <eagle/ensemble/detail/Dispatcher.h>

namespace eagle::detail {

/// Devices of one kind give the same bits.
inline std::string kindOf(const Device& device) {
    if (!device.isCuda()) return "a CPU";
    const int architecture = architectureOf(device);
    return text("a GPU of compute capability ", architecture / 10, '.', architecture % 10);
}

/// Every rank prepares, and all throw if any does, or if they differ.
inline void agreeOn(const char* operation, Transport& transport, Workload& workload) {
    const auto lines = [&] { return workload.identity.lines() + workload.paths.lines(); };
    Collective collective(transport, [&](int rank, const Blocks& report) {
        const std::string differences =
            Identity::from(lines()).differences("on rank 0", Identity::from(report[0].text()), text("on rank ", rank));
        if (!differences.empty()) fail(operation, "the ranks would not give the same results: ", differences);
    });
    collective.attempt([&] {
        workload.prepare();
        workload.identity.set("the device", kindOf(workload.device));
    });
    collective.close([&] { return Blocks{Block::of(lines())}; }, [] { return Blocks{}; });
}

/// What the other ranks do while the first dispatches.
inline void serve(Collective& collective, Worker& worker) {
    const auto sendResults = [&] {
        while (const std::optional<Message> result = worker.take()) collective.transport.send(0, *result);
    };
    collective.attempt([&] {
        for (;; worker.wait(collective.transport.pause())) {
            sendResults();
            worker.rethrowFailure();
            while (std::optional<Message> message = collective.receive()) {
                if (message->kind == Message::Kind::Stop) return;
                worker.give(*std::move(message));
            }
        }
    });
    worker.stop();
    sendResults();
}

/// Every rank calls this, and gets the workload's conclusion. If anything throws on any rank, it throws on all.
inline Blocks runWorkload(const char* operation, Transport& transport, Workload& workload) {
    agreeOn(operation, transport, workload);

    // A tally's deposits stay on their rank until the end, unless each chunk must take its own to the store.
    std::vector<TallySum>& tallies = workload.tallies;
    Collective collective(transport, [&](int, const Blocks& report) { addLists(tallies, report); });
    Worker worker;
    collective.attempt([&] {
        if (transport.rank == 0) workload.begin();
        worker.start(workload.device, [&](DeviceChunk& chunk, const Progress& progress) {
            workload.work(chunk, progress);
            for (std::size_t k = 0; k < tallies.size() && workload.isCheckpointed; ++k) tallies[k].moveInto(chunk);
        });
    });

    std::uint64_t samples = 0;
    if (transport.rank == 0) {
        Dispatcher dispatcher(workload, collective, worker);
        collective.attempt([&] { samples = dispatcher.dispatchAll(); });
        dispatcher.stop();
    } else {
        serve(collective, worker);
    }
    const auto conclude = [&] {
        for (TallySum& each : tallies) each.settle(samples);
        return workload.conclude();
    };
    return collective.close([&] { return listsOf(tallies); }, conclude);
}

}  // namespace eagle::detail
