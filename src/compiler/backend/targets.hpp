// The instruction sets that Pumice knows. With targets.cpp, this is the only shared code that names one.
#pragma once

#include "compiler/backend/arm/targets.hpp"
#include "compiler/backend/x86/host_vectors.hpp"
#include "compiler/backend/x86/targets.hpp"
