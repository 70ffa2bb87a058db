// Times calls on 100 samples, first on an idle machine and then beside two busy loops for each core.
#include <eagle/cpu/Host.h>

#include <thread>

#include "../Report.h"
#include "../Timing.h"
#include "../ensemble/Oscillators.h"

namespace {

constexpr std::size_t samples = 100;

struct Increment {
    void operator()(auto& x) const { x += 1; }
};

struct EveryFourth {
    auto operator()(auto& count) const {
        count = (count + 1) & 3;
        return count == 0;
    }
};

struct Times {
    double median;
    double mean;  // includes the time for which the caller itself had no core
};

Times timeOf(const bench::Action& call) {
    using Clock = std::chrono::steady_clock;
    std::vector<double> times;
    for (const auto end = Clock::now() + std::chrono::milliseconds(400); Clock::now() < end;) {
        const auto start = Clock::now();
        call();
        times.push_back(std::chrono::duration<double>(Clock::now() - start).count());
    }
    std::ranges::sort(times);
    return {times[times.size() / 2], std::reduce(times.begin(), times.end()) / static_cast<double>(times.size())};
}

std::vector<std::jthread> busyLoops() {
    std::vector<std::jthread> loops(std::size_t{2} * omp_get_num_procs());
    for (std::jthread& loop : loops) {
        loop = std::jthread([](const std::stop_token& token) {
            while (!token.stop_requested()) continue;
        });
    }
    return loops;
}

void measure(const bench::Options& /*options*/) {
    const eagle::Device device = eagle::Device::cpu();
    const eagle::Array<double> x(device, samples);
    const eagle::Array<int> counts(device, samples);
    const bench::Oscillators<double> oscillators(device, samples, true);
    const eagle::GraphPipeline pipeline(device);
    eagle::forEach(pipeline, Increment{}, x);
    eagle::runUntilDone(pipeline, EveryFourth{}, {}, counts);
    eagle::reduce(pipeline, eagle::Sum{}, x);

    const std::vector<std::pair<std::string, bench::Action>> calls{
        {"`forEach`", [&] { eagle::forEach(device, Increment{}, x); }},
        {"`runUntilDone`, 4 steps", [&] { eagle::runUntilDone(device, EveryFourth{}, {}, counts); }},
        {"`reduce`", [&] { eagle::reduce(device, eagle::Sum{}, x); }},
        {"A replay of those three", [&] { pipeline.launch(); }},
        {"`Host::launch`",
         [values = x.data()] { eagle::cpu::Host::launch(samples, [&](eagle::SampleIndex i) { values[i] += 1; }); }},
        {"Oscillators, spread", [&] {
             oscillators.reset();
             oscillators.run();
         }}};

    std::vector<Times> idle(calls.size());
    for (std::size_t k = 0; k < calls.size(); ++k) idle[k] = timeOf(calls[k].second);
    const auto loops = busyLoops();
    const bench::Report report("busy", device);
    for (std::size_t k = 0; k < calls.size(); ++k) {
        const Times busy = timeOf(calls[k].second);
        report.add({{"Call", calls[k].first},
                    {"Idle", bench::Seconds{idle[k].median}},
                    {"Busy", bench::Seconds{busy.median}},
                    {"Busy / idle", busy.median / idle[k].median},
                    {"The same for the means", busy.mean / idle[k].mean}});
    }
}

}  // namespace

int main(int argc, char** argv) { return bench::run(argc, argv, measure); }
