// Binds a body to its columns, and says what to write when they do not fit.
#pragma once

#include <eagle/data/Columns.h>
#include <eagle/run/detail/Job.h>
#include <eagle/run/detail/Program.h>

namespace eagle::detail::inline EAGLE_ABI {

template <class Body, class... Columns> using JobFor = Job<std::decay_t<Body>, ViewOf<Columns>...>;

template <class Body> void bindBody(Binder& binder, const Body& body) {
    static_assert(!EAGLE_GPU_CODE || !std::is_pointer_v<Body>,
                  "a GPU cannot call a function through its host address: make the body a struct with an operator()");
    binder.scanForAddresses(body);
}

template <class Body, class... Columns> auto makeJob(Binder& binder, const Body& body, const Columns&... columns) {
    static_assert((hasLength<ViewOf<Columns>> || ...),
                  "a call needs an Array or an in(array) among its columns, to say how many samples there are");
    // The body is tried on packets first, since only they can say what to do about a mistake inside it.
    [[maybe_unused]] constexpr int width = JobFor<Body, Columns...>::cpuWidth();
    static_assert(CallableWith<Body, Argument<ViewOf<Columns>, 1>...>,
                  "the body cannot be called with these columns. Its operator() must be const and take one parameter "
                  "for each column, in order, of type auto& or the column's element type; const for in(), Scalar, "
                  "table() and sampleIndex");
    JobFor<Body, Columns...> job{body, {{viewOf(binder, columns)}...}};  // braces bind from left to right
    bindBody(binder, job.body);
    return job;
}

/// The program owns a copy of the job, and has no code yet.
template <bool UntilDone, class Job> Program programOf(const Job& job) {
    static cpu::detail::Cost cost;
    void (*const destroy)(const void*) = [](const void* copy) { delete static_cast<const Job*>(copy); };
    return {{static_cast<const void*>(new Job(job)), destroy},
            sizeof job,
            {sizeof(EagleProgram), Job::cpuWidth(), 0, nullptr},
            &cost};
}

}  // namespace eagle::detail::inline EAGLE_ABI
