#include <eagle/core/Error.h>

#include "support/Throws.h"

TEST(Error, NamesTheOperationThenTheValuesAndCause) {
    EXPECT_TRUE(support::throwsSaying({"solve: relTol is -0.5, below 0"},
                                      [] { eagle::detail::fail("solve", "relTol is ", -0.5, ", below ", 0); }));
}
