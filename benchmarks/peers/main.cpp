// Times EAGLE beside other libraries at equal measured error. Each method gets the loosest tolerance that meets the
// problem's allowed error, and each library is then represented by its fastest method.
#include <eagle/eagle.h>

#include "../Timing.h"
#include "Entry.h"

namespace peers {
namespace {

template <class Problem, class Method> Entry<Problem> eagleEntry(const eagle::Device& device, const char* method) {
    return {"EAGLE", method, [device](const Ensemble<Problem>& samples, double tolerance) {
                std::vector<State<Problem>> starts;
                std::vector<double> parameters;
                for (const auto& sample : samples) {
                    starts.push_back(sample.start);
                    parameters.push_back(sample.parameter);
                }
                const eagle::Array<State<Problem>> y(device, starts);
                const auto solve = [=, parameter = eagle::Array<double>(device, parameters)] {
                    std::ignore = eagle::ode::solve(
                        device, Method{}, Problem{},
                        {.to = Problem::end, .relTol = tolerance, .absTol = tolerance, .firstStep = Problem::firstStep},
                        y, eagle::in(parameter));
                };
                return Prepared<Problem>{[=] { y.upload(starts); }, solve, [=] { return y.download(); }};
            }};
}

template <class Problem> std::vector<Entry<Problem>> entries(const eagle::Device& device) {
    std::vector all{eagleEntry<Problem, eagle::ode::Tsitouras54>(device, "Tsitouras 5(4)"),
                    eagleEntry<Problem, eagle::ode::Fehlberg78>(device, "Fehlberg 7(8)"),
                    eagleEntry<Problem, eagle::ode::DormandPrince853>(device, "Dormand-Prince 8(5,3)")};
    if (device.isCuda()) return all;
    for (const auto& entry : odeintEntries<Problem>()) all.push_back(entry);
#ifdef WITH_HEYOKA
    for (const auto& entry : heyokaEntries<Problem>()) all.push_back(entry);
#endif
    return all;
}

template <class Problem> class Contest {
public:
    Contest(const eagle::Device& device, std::size_t n) : device_(device) {
        for (std::size_t i = 0; i < n; ++i) samples_.push_back(Problem::sample(i, n));
        for (std::size_t i = n / probeCount - 1; i < n; i += n / probeCount) {
            probes_.push_back(samples_[i]);
            answers_.push_back(Problem::answer(samples_[i]));
        }
    }

    void run() const {
        std::printf("\n%s, %zu samples, to an error of %g\n\n", Problem::name, samples_.size(), Problem::allowedError);
        std::printf("| Library | Method | Tolerance | Error | Best of up to 3 |\n|---|---|--:|--:|--:|\n");
        std::vector<Result> best;
        for (const Entry<Problem>& entry : entries<Problem>(device_)) {
            const Result result = attempt(entry);
            if (best.empty() || best.back().entry.library != entry.library) best.push_back(result);
            if (result.seconds < best.back().seconds) best.back() = result;
        }

        std::vector<bench::Action> solves;
        solves.reserve(best.size());
        for (const Result& result : best) solves.push_back(result.prepared.solve);
        const std::vector<double> seconds = bench::medians(device_, best[0].prepared.reset, solves);
        std::printf("\n| Library | Fastest method | Median | Time / EAGLE's |\n|---|---|--:|--:|\n");
        for (std::size_t k = 0; k < best.size(); ++k) {
            std::printf("| %s | %s | %s | %.2f |\n", best[k].entry.library.c_str(), best[k].entry.method.c_str(),
                        bench::duration(seconds[k]).c_str(), seconds[k] / seconds[0]);
        }
    }

private:
    static constexpr std::size_t probeCount = 2000;

    struct Result {
        Entry<Problem> entry;
        Prepared<Problem> prepared;
        double seconds;
    };

    /// The worst error among the probes, which lie evenly through these ends.
    double error(const std::vector<State<Problem>>& ends) const {
        const std::size_t stride = ends.size() / probeCount;
        double worst = 0;
        for (std::size_t i = 0; i < probeCount; ++i) {
            for (int k = 0; k < Problem::checkedComponents; ++k) {
                worst = eagle::max(worst, std::abs(ends[(i + 1) * stride - 1][k] - answers_[i][k]));
            }
        }
        return worst;
    }

    /// Bisects a ladder with eight rungs to a decade.
    double loosestTolerance(const Entry<Problem>& entry) const {
        const auto tolerance = [](int rung) { return std::pow(10.0, -rung / 8.0); };
        int failing = 4 * 8;
        int passing = 14 * 8;
        while (passing - failing > 1) {
            const int rung = (failing + passing) / 2;
            const Prepared<Problem> prepared = entry.prepare(probes_, tolerance(rung));
            prepared.solve();
            (error(prepared.ends()) <= Problem::allowedError ? passing : failing) = rung;
        }
        return tolerance(passing);
    }

    Result attempt(const Entry<Problem>& entry) const {
        const double tolerance = loosestTolerance(entry);
        const Prepared<Problem> prepared = entry.prepare(samples_, tolerance);
        double seconds = INFINITY;
        for (int round = 0; round < 3 && (round == 0 || seconds < 1); ++round) {
            prepared.reset();
            device_.synchronize();
            const auto start = std::chrono::steady_clock::now();
            prepared.solve();
            device_.synchronize();
            seconds =
                std::min(seconds, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
        }
        const double wrongBy = error(prepared.ends());
        std::printf("| %s | %s | %.1e | %.1e | %s |\n", entry.library.c_str(), entry.method.c_str(), tolerance, wrongBy,
                    bench::duration(seconds).c_str());
        std::fflush(stdout);
        if (!(wrongBy <= Problem::allowedError)) throw std::runtime_error(entry.method + " misses the allowed error");
        return {entry, prepared, seconds};
    }

    eagle::Device device_;
    Ensemble<Problem> samples_;
    Ensemble<Problem> probes_;
    std::vector<Vec<double, Problem::checkedComponents>> answers_;
};

}  // namespace
}  // namespace peers

int main(int argc, char** argv) {
    return bench::run(argc, argv, [](const bench::Options&) {
        const eagle::Device device = eagle::Device::best();
        std::printf("%s, %s\n", aether::detail::isaName, device.description().c_str());
        peers::Contest<peers::Lorenz>(device, 1'000'000).run();
        peers::Contest<peers::Kepler>(device, device.isCuda() ? 1'000'000 : 20'000).run();
    });
}
