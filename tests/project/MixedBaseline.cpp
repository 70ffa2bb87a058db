#include "Mixed.h"

int runFromBaseline(const eagle::Array<double>& x) {
    eagle::runUntilDone(x.device(), ReportWidth{}, {}, x);
    return aether::detail::lanesFor<double>;
}
