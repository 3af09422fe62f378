// What the edits of cures.cpp refer to.
#pragma once

#define __hone_device __device__
#define __hone_both __host__ __device__

// g++ and nvcc count a void pointer in bytes.
template <class __Pointer> struct __hone_byte_pointer {
  __Pointer &&__p;

  template <class __Count> __host__ __device__ auto operator+(__Count __n) const -> decltype(+__p) {
    return (char *)__p + __n;
  }
  template <class __Count>
  friend __host__ __device__ auto operator+(__Count __n, const __hone_byte_pointer &__self)
      -> decltype(+std::declval<__Pointer>()) {
    return __self + __n;
  }
  template <class __Count> __host__ __device__ auto operator-(__Count __n) const -> decltype(+__p) {
    return (char *)__p - __n;
  }
  template <class __Other> __host__ __device__ long operator-(__hone_byte_pointer<__Other> __other) const {
    return (char *)__p - (char *)__other.__p;
  }
  __host__ __device__ __Pointer &operator+=(long __n) const { return __p = *this + __n; }
  __host__ __device__ __Pointer &operator-=(long __n) const { return __p = *this - __n; }
  __host__ __device__ __Pointer &operator++() const { return *this += 1; }
  __host__ __device__ __Pointer &operator--() const { return *this -= 1; }
  __host__ __device__ auto operator++(int) const -> decltype(+__p) { return (char *)++*this - 1; }
  __host__ __device__ auto operator--(int) const -> decltype(+__p) { return (char *)--*this + 1; }
};

template <class __Pointer> __host__ __device__ __hone_byte_pointer<__Pointer> __hone_bytes(__Pointer &&__p) {
  return {static_cast<__Pointer &&>(__p)};
}
