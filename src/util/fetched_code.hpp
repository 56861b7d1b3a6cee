// What a thread must do before it runs code that another has written.
#pragma once

namespace pumice {

#if defined(__x86_64__)
/// Whether a core may go on with instructions that it fetched before their memory was written.
inline constexpr bool kFetchesStaleCode = false;
inline void dropFetchedCode() {}
#else
inline constexpr bool kFetchesStaleCode = true;
/// It waits for the loads that told this thread of the new code.
inline void dropFetchedCode() { asm volatile("dsb ishld\n\tisb" : : : "memory"); }
#endif

}  // namespace pumice
