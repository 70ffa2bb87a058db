// A thread beside a run, which draws its progress and ends it on a signal.
#pragma once

#include <eagle/io.h>
#include <eagle/io/detail/Files.h>
#include <eagle/run/Progress.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <thread>

#include "Bar.h"

namespace eagle::command {

/// Make it before any other thread or any writer. Ctrl-C then kills the process at once, wherever the run is, but never
/// between two of its files. A closed pipe first unwinds as an error, and kills it quietly in the destructor.
class Watch {
public:
    Watch() {
        sigemptyset(&stops_);
        for (const int stop : {SIGINT, SIGTERM, SIGHUP}) {
            struct sigaction inherited{};
            sigaction(stop, nullptr, &inherited);
            if (inherited.sa_handler != SIG_IGN) sigaddset(&stops_, stop);  // as nohup leaves it
        }
        events_[0].fd = signalfd(-1, &stops_, SFD_CLOEXEC);
        events_[1].fd = eventfd(0, EFD_CLOEXEC);
        if (events_[0].fd < 0 || events_[1].fd < 0) throw std::system_error(errno, std::generic_category());
        sigset_t blocked = stops_;
        sigaddset(&blocked, SIGPIPE);
        pthread_sigmask(SIG_BLOCK, &blocked, &before_);
        std::signal(SIGXFSZ, SIG_IGN);  // a file size limit is an error like a full disk
        thread_ = std::thread([this] { watch(); });
    }

    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;

    ~Watch() {
        eventfd_write(events_[1].fd, 1);
        thread_.join();
        erase();
        for (const pollfd& event : events_) close(event.fd);
        pthread_sigmask(SIG_SETMASK, &before_, nullptr);
    }

    double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

    /// Rows on a terminal must not meet the bar.
    void hideBar() {
        const std::lock_guard lock(mutex_);
        hasBar_ = false;
    }

    /// All ranks but the first leave the talking to it.
    void keepQuiet() {
        const std::lock_guard lock(mutex_);
        hasBar_ = false;
        lastWords_.clear();
    }

    void setLastWords(const std::string& words) {
        const std::lock_guard lock(mutex_);
        lastWords_ = words;
    }

    /// The Progress of this process's chunk.
    void follow(const Progress& progress) {
        const std::lock_guard lock(mutex_);
        progress_ = progress;
    }

    struct Rows {
        std::uint64_t finished = 0;
        std::uint64_t read = 0;
        std::optional<double> total;
    };

    void count(const Rows& rows) {
        const std::lock_guard lock(mutex_);
        rows_ = rows;
    }

    /// The files are finished.
    void commit(const std::vector<io::TableWriter*>& files) {
        const std::lock_guard lock(mutex_);
        dieIfStopped();  // the same Ctrl-C may have ended the program that feeds this one, and so cut the input short
        io::TableWriter::commitTogether(files);
        lastWords_.clear();
    }

private:
    // std::cerr would first flush standard output, and so wait for as long as its reader does.
    static void say(const std::string& words) { std::fputs(words.c_str(), stderr); }

    void watch() {
        constexpr int redrawMilliseconds = 200;
        while (events_[1].revents == 0) {
            const int ready = poll(events_.data(), events_.size(), redrawMilliseconds);
            const std::lock_guard lock(mutex_);
            dieIfStopped();
            if (ready == 0 && hasBar_ && progress_) draw(std::min(rows_.finished + progress_->finished(), rows_.read));
        }
    }

    void draw(std::uint64_t done) {
        winsize window{};
        ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
        const std::string bar = barFor(static_cast<double>(done), rows_.total, seconds());
        say('\r' + bar.substr(0, window.ws_col > 0 ? window.ws_col - 1 : bar.size()) + "\x1B[K");
        isDrawn_ = true;
    }

    void erase() const {
        if (isDrawn_) say("\r\x1B[K");
    }

    // The signal is left pending until here, so that it is seen by whichever thread holds the mutex.
    void dieIfStopped() {
        if (pollfd stop{events_[0].fd, POLLIN, 0}; poll(&stop, 1, 0) <= 0) return;
        if (progress_) progress_->cancel();
        io::detail::abandonDrafts();
        erase();
        say(lastWords_);
        pthread_sigmask(SIG_UNBLOCK, &stops_, nullptr);
        std::_Exit(128 + SIGTERM);  // as a container's first process, which no such signal kills
    }

    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    sigset_t stops_{};
    sigset_t before_{};
    std::array<pollfd, 2> events_{{{-1, POLLIN, 0}, {-1, POLLIN, 0}}};  // a signal; the end of the run
    std::thread thread_;

    std::mutex mutex_;  // for all below
    std::optional<Progress> progress_;
    Rows rows_;
    bool hasBar_ = isatty(STDERR_FILENO) != 0;
    bool isDrawn_ = false;
    std::string lastWords_ = "eagle: interrupted; no file was changed\n";
};

}  // namespace eagle::command
