// The release. CMake, the Python package and the command all take their number from here.
#pragma once

// NOLINTBEGIN(modernize-macro-to-enum): #if reads them
/// The release's first number.
#define EAGLE_VERSION_MAJOR 0
/// The release's second number.
#define EAGLE_VERSION_MINOR 2
/// The release's third number.
#define EAGLE_VERSION_PATCH 0
// NOLINTEND(modernize-macro-to-enum)

#define EAGLE_DETAIL_QUOTE(major, minor, patch) #major "." #minor "." #patch
#define EAGLE_DETAIL_DOTTED(major, minor, patch) EAGLE_DETAIL_QUOTE(major, minor, patch)

/// The three numbers as a string literal, such as "1.2.3".
#define EAGLE_VERSION EAGLE_DETAIL_DOTTED(EAGLE_VERSION_MAJOR, EAGLE_VERSION_MINOR, EAGLE_VERSION_PATCH)
