// Recording, loops and branches, and host functions.
#pragma once

#include <eagle/eagle.h>

#include "Print.h"

namespace reference::pipelines {

// begin: replay
struct Grow {
    EAGLE_HD void operator()(auto& x, const auto& factor) const { x *= factor; }
};
// end: replay

// begin: loop
struct Below {
    EAGLE_HD void operator()(bool& goOn, const double& total) const { goOn = total < 1000; }
};
// end: loop

inline void run(const eagle::Device& device) {
    // begin: replay
    const eagle::Array<double> x(device, {1.0, 2.0});
    const eagle::Scalar<double> factor(device);
    const eagle::GraphPipeline pipeline(device);
    eagle::forEach(pipeline.named("grow"), Grow{}, x, factor);  // nothing runs yet
    const auto total = eagle::reduce(pipeline, eagle::Sum{}, x);

    for (const double value : {10.0, 2.0}) {
        factor.upload(value);
        pipeline.launch();
        std::cout << total.download() << '\n';
    }
    // end: replay

    // begin: loop
    const eagle::GraphPipeline outer(device);
    eagle::Scalar<bool> goOn(device);
    const eagle::LoopOutcome loop = eagle::doWhile(outer, {.maxSteps = 100}, [&] {
        eagle::repeat(outer, 2, [&] { pipeline.launch(outer); });
        eagle::once(outer, Below{}, goOn, eagle::in(total));
        return goOn;
    });
    eagle::ifThen(outer, goOn, [&] { eagle::fill(outer, x, 0.0); });  // an else may follow
    // end: loop

    // begin: host
    const eagle::HostArray<double> latest(device, x.size());
    eagle::copy(outer, x, latest);
    eagle::onHost(outer, [latest] { std::cout << latest[0] << '\n'; }, eagle::in(latest));
    // end: host
    outer.launch();
    outer.synchronize();
    std::cout << loop.status.download() << " after " << loop.steps.download() << " passes\n";
}

}  // namespace reference::pipelines
