// `reference PAGE` runs the snippets of one page of the manual. They share a program so that they compile quickly.
#include <map>
#include <string>

#include "Bodies.h"
#include "Checkpoints.h"
#include "Complex.h"
#include "Data.h"
#include "Filtering.h"
#include "Host.h"
#include "Maths.h"
#include "Method.h"
#include "MonteCarlo.h"
#include "Numbers.h"
#include "Ode.h"
#include "Operations.h"
#include "Pipelines.h"
#include "Plugins.h"
#include "Records.h"
#include "Reductions.h"
#include "Streaming.h"
#include "Tables.h"

#ifdef EAGLE_MPI
#include "Clusters.h"
#endif

int main(int argc, char** argv) try {
    using namespace reference;
    const std::map<std::string, void (*)(const eagle::Device&)> pages{
        {"bodies", bodies::run},
        {"checkpoints", checkpoints::run},
        {"data", data::run},
        {"filtering", filtering::run},
        {"host", host::run},
        {"maths", maths::run},
        {"monte-carlo", monteCarlo::run},
        {"new-method", method::run},
        {"new-number", complex::run},
        {"new-operation", operations::run},
        {"numbers", numbers::run},
        {"ode", ode::run},
        {"pipelines", pipelines::run},
        {"plugins", plugins::run},
        {"records", records::run},
        {"reductions", reductions::run},
        {"streaming", streaming::run},
        {"tables", tables::run},
#ifdef EAGLE_MPI
        {"clusters", clusters::run},
#endif
    };
    if (argc != 2 || !pages.contains(argv[1])) {
        std::cerr << "Name one page:";
        for (const auto& page : pages) std::cerr << ' ' << page.first;
        std::cerr << '\n';
        return 2;
    }
    pages.at(argv[1])(eagle::Device::best());
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
