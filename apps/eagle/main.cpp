// The eagle command.
#include "Launch.h"
#include "Words.h"

namespace {

int exitStatusOf(int argc, char** argv) {
    using namespace eagle::command;
    try {
        const int status =
            std::visit([](const auto& request) { return perform(request); }, parseCommandLine(argc, argv));
        if (!std::cout.flush()) throw eagle::Error("writing standard output", std::strerror(errno));
        return status;
    } catch (const std::bad_alloc&) {
        std::cerr << "eagle: out of memory\n";
    } catch (const UsageError& error) {
        std::cerr << text("eagle: ", error.what(), '\n');
        return 2;
    } catch (const std::exception& error) {
        std::cerr << text("eagle: ", error.what(), '\n');
    }
    return 1;
}

}  // namespace

int main(int argc, char** argv) { return eagle::command::leaveRanks(exitStatusOf(argc, argv)); }
