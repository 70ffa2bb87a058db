// Runs a body once on Scalars alone: a counter, a clock, or the condition of a loop.
#pragma once

#include <eagle/run/detail/MakeJob.h>
#include <eagle/run/detail/Task.h>

namespace eagle::detail::inline EAGLE_ABI {

template <class T> ArrayView<T, true> valueView(Binder& binder, const Scalar<T>& scalar) {
    binder.scanForAddressesIn<T>();
    return {{}, reinterpret_cast<Component<T>*>(oneValue(binder, scalar, true)), 1};
}

template <class T> ScalarView<T> valueView(Binder& binder, const ReadOnly<Scalar<T>>& column) {
    return detail::viewOf(binder, column);
}

template <class Other> auto valueView(Binder&, const Other&) {
    static_assert(aether::detail::never<Other>, "once takes Scalars and in(scalar); arrays go to forEach");
    return IndexView{};
}

template <class Job> struct CallOnce {
    Job job;

    EAGLE_HD void operator()(const Samples&) const {
        auto state = job.load(onlySample(0));
        job.template call<1>(state);
        job.store(onlySample(0), state);
    }
};

template <class Column>
using ValueViewOf = decltype(detail::valueView(std::declval<Binder&>(), std::declval<const Column&>()));

}  // namespace eagle::detail::inline EAGLE_ABI

namespace eagle::inline EAGLE_ABI {

/// Calls `body` once, whatever the logical size, with the value of each Scalar to read and write, or of in(scalar) to
/// read.
template <class Body, class... Scalars> void once(const Target& target, const Body& body, const Scalars&... scalars) {
    detail::Binder binder("once", target);
    static_assert(detail::CallableWith<Body, detail::Argument<detail::ValueViewOf<Scalars>, 1>...>,
                  "the body cannot be called with these Scalars. Its operator() must be const and take one parameter "
                  "for each, in order; const for in()");
    using Job = detail::Job<std::decay_t<Body>, detail::ValueViewOf<Scalars>...>;
    const Job job{body, {{detail::valueView(binder, scalars)}...}};
    detail::bindBody(binder, job.body);
    detail::submitTask(binder, detail::CallOnce<Job>{job});
}

}  // namespace eagle::inline EAGLE_ABI
