// Everything but fuse.hpp, measure.hpp and tune.hpp.
#pragma once

#include "cliffless/context.hpp"
#include "cliffless/error.hpp"
#include "cliffless/gemm.hpp"
#include "cliffless/gemv.hpp"
#include "cliffless/linalg.hpp"
#include "cliffless/permute.hpp"
#include "cliffless/powmod.hpp"
#include "cliffless/transpose.hpp"
#include "cliffless/types.hpp"
#include "cliffless/view.hpp"
