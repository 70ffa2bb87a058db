#include "Monitor.h"

#include <eagle/io/detail/Files.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>

#include <cmath>
#include <iomanip>

namespace eagle::command {
namespace {

/// Three digits, as in 950, 12.5k and 1.00M.
std::string roughly(double count) {
    const char* unit = " kMG";
    for (; count >= 999.5 && unit[1] != '\0'; ++unit) count /= 1000;
    std::ostringstream out;
    out << std::fixed << std::setprecision(*unit == ' ' ? 0 : (count < 99.95) + (count < 9.995)) << count;
    return *unit == ' ' ? out.str() : out.str() + *unit;
}

// std::cerr would first flush standard output, and so wait for as long as its reader does.
void say(const std::string& words) { std::fputs(words.c_str(), stderr); }

}  // namespace

std::string barFor(double done, std::optional<double> total, double seconds) {
    constexpr int width = 24;
    std::ostringstream line;
    if (total) {
        const double fraction = std::min(1.0, done / std::max(*total, 1.0));
        const int filled = static_cast<int>(fraction * width);
        line << '[' << std::string(filled, '#') << std::string(width - filled, '-') << "] "
             << static_cast<int>(100 * fraction) << "%  ";
    }
    line << roughly(done) << " rows  " << roughly(done / seconds) << " rows/s";
    if (total && done > 0) {
        const long left = std::lround(std::clamp((*total - done) * seconds / done, 0.0, 1e9));
        line << "  " << left / 3600 << ':' << std::setfill('0') << std::setw(2) << left / 60 % 60 << ':' << std::setw(2)
             << left % 60 << " left";
    }
    return line.str();
}

Monitor::Monitor() {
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

Monitor::~Monitor() {
    eventfd_write(events_[1].fd, 1);
    thread_.join();
    say(eraser_);
    for (const pollfd& event : events_) close(event.fd);
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
}

void Monitor::commit(const std::vector<io::TableWriter*>& files) {
    const std::lock_guard lock(mutex_);
    dieIfStopped();  // the same Ctrl-C may have ended the program that feeds this one, and so cut the input short
    io::TableWriter::commitTogether(files);
    state_.lastWords.clear();
}

void Monitor::watch() {
    constexpr int redrawMilliseconds = 200;
    while (events_[1].revents == 0) {
        const int ready = poll(events_.data(), events_.size(), redrawMilliseconds);
        const std::lock_guard lock(mutex_);
        dieIfStopped();
        if (ready != 0 || !state_.hasBar || !state_.progress) continue;
        winsize window{};
        ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
        const std::uint64_t done = std::min(state_.rowsFinished + state_.progress->finished(), state_.rowsRead);
        const std::string bar = barFor(static_cast<double>(done), state_.rowsExpected, seconds());
        say('\r' + bar.substr(0, window.ws_col > 0 ? window.ws_col - 1 : bar.size()) + "\x1B[K");
        eraser_ = "\r\x1B[K";
    }
}

// The signal is left pending until here, so that it is seen by whichever thread holds the mutex.
void Monitor::dieIfStopped() {
    if (pollfd stop{events_[0].fd, POLLIN, 0}; poll(&stop, 1, 0) <= 0) return;
    if (state_.progress) state_.progress->cancel();
    io::detail::abandonDrafts();
    say(eraser_ + state_.lastWords);
    pthread_sigmask(SIG_UNBLOCK, &stops_, nullptr);
    std::_Exit(128 + SIGTERM);  // as a container's first process, which no such signal kills
}

}  // namespace eagle::command
