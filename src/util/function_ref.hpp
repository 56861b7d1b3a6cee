// A callable that is passed down without being copied or allocated.
#pragma once

#include <type_traits>
#include <utility>

namespace pumice {

template <typename Signature>
class FunctionRef;

/// A borrowed callable: a parameter type that neither allocates nor forces the callee into a header.
template <typename Result, typename... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <typename Callable>
  requires std::is_invocable_r_v<Result, const Callable&, Args...> FunctionRef(const Callable& callable)
      : callable_(&callable), invoke_([](const void* target, Args... args) -> Result {
          return (*static_cast<const Callable*>(target))(std::forward<Args>(args)...);
        }) {}

  Result operator()(Args... args) const { return invoke_(callable_, std::forward<Args>(args)...); }

 private:
  const void* callable_;
  Result (*invoke_)(const void*, Args...);
};

}  // namespace pumice
