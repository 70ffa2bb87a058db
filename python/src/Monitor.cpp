#include "Monitor.h"

#include <csignal>

namespace eagle::python {
namespace {

struct sigaction before{};
std::atomic<const Progress*> monitored = nullptr;

// Python hears first, so that a cancelled call always finds a KeyboardInterrupt to raise.
void onInterrupt(int number, siginfo_t* info, void* context) {
    if ((before.sa_flags & SA_SIGINFO) != 0) {
        before.sa_sigaction(number, info, context);
    } else if (before.sa_handler != SIG_DFL && before.sa_handler != SIG_IGN) {
        before.sa_handler(number);
    } else {
        PyErr_SetInterrupt();
    }
    if (const Progress* progress = monitored) progress->cancel();
}

}  // namespace

CancelOnInterrupt::CancelOnInterrupt(const Monitor& monitor) {
    monitor.reset();
    monitored = &monitor.progress();
    struct sigaction action{};
    action.sa_sigaction = onInterrupt;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGINT, &action, &before);
}

CancelOnInterrupt::~CancelOnInterrupt() {
    sigaction(SIGINT, &before, nullptr);
    monitored = nullptr;
}

}  // namespace eagle::python
