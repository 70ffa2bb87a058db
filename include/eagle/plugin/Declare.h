// Makes a body a plugin, for `eagle build` or eagle_add_plugin to compile. They define EAGLE_DEPLOYED. In any other
// program a declaration is checked and adds nothing, so the same file can also be compiled in.
#pragma once

#include <aether/aether.h>
#include <eagle/plugin/detail/Declaration.h>

#ifndef EAGLE_DEPLOYED
#define EAGLE_DEPLOY(...) static_assert(sizeof(__VA_ARGS__) > 0);  // NOLINT(bugprone-sizeof-expression)
#else
#ifdef __CUDACC__
#include <eagle/plugin/detail/GpuEntry.h>
#else
#include <eagle/plugin/detail/CpuEntry.h>
#endif
#define EAGLE_DEPLOY(...)                                        \
    namespace {                                                  \
    EAGLE_INLINE auto eagleDeclaration() { return __VA_ARGS__; } \
    }                                                            \
    EAGLE_ENTRY_POINTS(eagleDeclaration)
#endif

/// Declares a plugin by the body's type, and then a column for each of its parameters. A body that returns whether it
/// is done, or a Status, is run until done; any other, once. The body's members need default values, and a type with a
/// comma in it needs a `using` name first. Columns that do not suit the body fail to compile.
#define EAGLE_PLUGIN(Body, ...) EAGLE_DEPLOY(::eagle::plugin::detail::declare<Body>(__VA_ARGS__))

#define EAGLE_ODE_PLUGIN(...) static_assert(false, "EAGLE_ODE_PLUGIN needs #include <eagle/plugin/Ode.h>");
