// Proof that a program really ran on Pumice, which `pumice-run --require` asks for.
#pragma once

namespace pumice {

/// Call it when a queue runs work. The first call in a process appends the process's id and name to the file that
/// PUMICE_USED_FILE names.
void noteUse();

}  // namespace pumice
