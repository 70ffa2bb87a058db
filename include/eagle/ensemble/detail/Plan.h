// An Ensemble without its types: what its chunks take and give, and one run of them on every rank.
#pragma once

#include <eagle/data/detail/RunningChunk.h>
#include <eagle/ensemble/Ranks.h>
#include <eagle/ensemble/detail/Dealer.h>
#include <eagle/ensemble/detail/Identity.h>
#include <eagle/ensemble/detail/SeedCheck.h>
#include <eagle/ensemble/detail/TallySum.h>

namespace eagle::detail {

struct Plan {
    static constexpr const char* operation = "Ensemble::run";

    /// An Output or a Total. Only the first rank collects and concludes; `adopt` gives every rank the conclusion.
    struct Outlet {
        std::function<void(Stretch, const Block&)> collect;
        std::function<Block()> conclude = [] { return Block{}; };
        std::function<void(const Block*)> adopt = [](const Block*) {};  // null before a run
    };

    Device device;
    std::uint64_t samples;
    std::uint64_t wantedChunk;
    Ranks ranks;

    Identity identity{};
    std::size_t sampleBytes = 0;  // of the inputs and outputs
    std::vector<std::function<Block(Stretch)>> inlets{};
    std::vector<Outlet> outlets{};
    std::deque<TallySum> tallies{};

    /// Notes a part that all ranks must declare alike.
    template <class... Parts> void declare(const Parts&... what) {
        identity.set(text("declaration ", inlets.size() + outlets.size() + tallies.size()), what...);
    }

    /// It never depends on the ranks, so that nothing which a chunk computes can.
    std::uint64_t chunk() const {
        // Enough samples to fill the device many times over, in a small part of any machine's memory.
        constexpr std::uint64_t mostBytes = std::uint64_t{32} << 20;
        constexpr std::uint64_t fewestChunks = 64;
        const std::uint64_t least = device.isCuda() ? 1 << 20 : 1 << 16;
        const std::uint64_t usual =
            std::min(std::clamp(samples / fewestChunks, least, 16 * least),
                     std::max<std::uint64_t>(mostBytes / std::max<std::size_t>(sampleBytes, 1), 1));
        return std::bit_floor(wantedChunk > 0 ? wantedChunk : usual);
    }

    void run(const Worker::Run& work) {
        agree(operation, postOf(ranks), [&] { return begin(); });
        SeedCheck seeds;
        Meeting meeting(postOf(ranks), [&](int rank, const Blocks& report) {
            addLists(tallies, report);
            seeds.hear(rank, report);
        });
        const auto watchedWork = [&](Shipment& shipment, const Progress& progress) {
            RunningChunk running(shipment.samples().first, shipment.samples().count);
            work(shipment, progress);
            seeds.add(running.seeds);
        };
        std::uint64_t position = 0;
        runChunks(meeting, device, [&] { return dealFrom(position); }, watchedWork);
        const Blocks answer = meeting.close([&] { return seeds.after(listsOf(tallies)); },
                                            [&] {
                                                seeds.conclude(operation);
                                                return conclusions();
                                            });

        for (std::size_t k = 0; k < outlets.size(); ++k) outlets[k].adopt(&answer[k]);
        for (std::size_t k = 0; k < tallies.size() && ranks.rank() != 0; ++k) {
            tallies[k].reset();
            tallies[k].add(answer[outlets.size() + k]);
            tallies[k].settle(samples);
        }
    }

private:
    Identity begin() {
        for (const Outlet& outlet : outlets) outlet.adopt(nullptr);
        for (TallySum& each : tallies) each.reset();
        device.synchronize();
        identity.set("the number of samples", samples);
        identity.set("the chunk", chunk());
        identity.set("the device", kindOf(device));
        return identity;
    }

    std::optional<Deal> dealFrom(std::uint64_t& position) const {
        if (position == samples) return std::nullopt;
        const Stretch stretch{position, std::min(chunk(), samples - position)};
        position = stretch.end();
        Deal deal{{Parcel::Kind::Chunk, stretch}, stretch.count * sampleBytes, [this](const Parcel& result) {
                      for (std::size_t k = 0; k < outlets.size(); ++k)
                          outlets[k].collect(result.samples, result.blocks[k]);
                  }};
        for (const auto& inlet : inlets) deal.parcel.blocks.push_back(inlet(stretch));
        return deal;
    }

    Blocks conclusions() {
        Blocks all;
        for (const Outlet& outlet : outlets) all.push_back(outlet.conclude());
        for (TallySum& each : tallies) {
            each.settle(samples);
            if (ranks.size() > 1) all.push_back(each.list());
        }
        return all;
    }
};

}  // namespace eagle::detail
