#include "Mixed.h"

int runFromNative(const eagle::Array<double>& x) {
    eagle::runUntilDone(x.device(), ReportWidth{}, {}, x);
    return aether::detail::lanesFor<double>;
}

eagle::Device bestOfNative() { return eagle::Device::best(); }
