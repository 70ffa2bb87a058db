// A thread beside a run, which draws its progress and ends it on a signal.
#pragma once

#include <eagle/io/TableWriter.h>
#include <eagle/run/Progress.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <thread>

namespace eagle::command {

/// The progress bar's line. A pipe does not tell the total, and then there is only the count and the rate.
std::string barFor(double done, std::optional<double> total, double seconds);

/// Make it before any other thread or any writer. Ctrl-C then kills the process at once, wherever the run is, but never
/// between two of its files. A closed pipe first unwinds as an error, and kills it quietly in the destructor.
class Monitor : detail::Pinned {
public:
    Monitor();
    ~Monitor();

    struct State {
        bool hasBar = isatty(STDERR_FILENO) != 0;
        std::string lastWords = "eagle: interrupted; no file was changed\n";
        std::optional<Progress> progress{};  ///< of this process's chunk
        std::uint64_t rowsFinished = 0;
        std::uint64_t rowsRead = 0;
        std::optional<double> rowsExpected{};
    };

    /// Any thread may call it, with a function that changes the State.
    void update(const auto& change) {
        const std::lock_guard lock(mutex_);
        change(state_);
    }

    double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

    /// Puts finished files in their places.
    void commit(const std::vector<io::TableWriter*>& files);

private:
    void watch();
    void dieIfStopped();

    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    sigset_t stops_{};
    sigset_t before_{};
    std::array<pollfd, 2> events_{{{-1, POLLIN, 0}, {-1, POLLIN, 0}}};  // a signal; the end of the run
    std::thread thread_;

    std::mutex mutex_;  // for all below
    State state_;
    const char* eraser_ = "";  // takes the bar off the terminal, once there is one
};

}  // namespace eagle::command
