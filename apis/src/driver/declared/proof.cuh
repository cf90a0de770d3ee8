struct __half;
struct __nv_bfloat16;

template <bool cuda_api_B> struct cuda_api_truth { static constexpr bool cuda_api_value = cuda_api_B; };

template <class, class> struct cuda_api_same : cuda_api_truth<false> {};
template <class cuda_api_T> struct cuda_api_same<cuda_api_T, cuda_api_T> : cuda_api_truth<true> {};

// The access is 0 for what is no pointer, 1 for reading, and 2 for writing.
template <int cuda_api_A, class cuda_api_T> struct cuda_api_to {
    static constexpr int cuda_api_access = cuda_api_A;
    typedef cuda_api_T cuda_api_target;
};
template <class cuda_api_T> struct cuda_api_pointer : cuda_api_to<0, void> {};
template <class cuda_api_T> struct cuda_api_pointer<cuda_api_T *> : cuda_api_to<2, cuda_api_T> {};
template <class cuda_api_T> struct cuda_api_pointer<volatile cuda_api_T *> : cuda_api_to<2, cuda_api_T> {};
template <class cuda_api_T> struct cuda_api_pointer<const cuda_api_T *> : cuda_api_to<1, cuda_api_T> {};
template <class cuda_api_T> struct cuda_api_pointer<const volatile cuda_api_T *> : cuda_api_to<1, cuda_api_T> {};
template <class cuda_api_T> struct cuda_api_pointer<cuda_api_T *__restrict__> : cuda_api_pointer<cuda_api_T *> {};

// The sign is 1 for unsigned, and -1 for signed. A plain char passes for either.
template <class, int, int> struct cuda_api_is_integer : cuda_api_truth<false> {};
template <int cuda_api_S> struct cuda_api_is_integer<char, 1, cuda_api_S> : cuda_api_truth<true> {};
#define cuda_api_integer(cuda_api_T) \
    template <> struct cuda_api_is_integer<unsigned cuda_api_T, sizeof(cuda_api_T), 1> : cuda_api_truth<true> {}; \
    template <> struct cuda_api_is_integer<signed cuda_api_T, sizeof(cuda_api_T), -1> : cuda_api_truth<true> {};
cuda_api_integer(char) cuda_api_integer(short) cuda_api_integer(int) cuda_api_integer(long) cuda_api_integer(long long)

template <class> struct cuda_api_is_array : cuda_api_truth<false> {};
template <class cuda_api_T, unsigned long long cuda_api_N> struct cuda_api_is_array<cuda_api_T[cuda_api_N]> : cuda_api_truth<true> {};

// A struct, a union, an enum or an array of this size, which needs no more than this alignment.
template <class cuda_api_T, unsigned long long, unsigned long long,
          bool = __is_class(cuda_api_T) || __is_union(cuda_api_T) || __is_enum(cuda_api_T) || cuda_api_is_array<cuda_api_T>::cuda_api_value>
struct cuda_api_is_record : cuda_api_truth<false> {};
template <class cuda_api_T, unsigned long long cuda_api_S, unsigned long long cuda_api_A>
struct cuda_api_is_record<cuda_api_T, cuda_api_S, cuda_api_A, true>
    : cuda_api_truth<sizeof(cuda_api_T) == cuda_api_S && alignof(cuda_api_T) <= cuda_api_A> {};

template <int, class...> struct cuda_api_nth { typedef char cuda_api_type; };
template <class cuda_api_T, class... cuda_api_R> struct cuda_api_nth<0, cuda_api_T, cuda_api_R...> { typedef cuda_api_T cuda_api_type; };
template <int cuda_api_I, class cuda_api_T, class... cuda_api_R>
struct cuda_api_nth<cuda_api_I, cuda_api_T, cuda_api_R...> : cuda_api_nth<cuda_api_I - 1, cuda_api_R...> {};

template <class> struct cuda_api_signature;
template <class... cuda_api_P> struct cuda_api_signature<void (*)(cuda_api_P...)> {
    static constexpr int cuda_api_count = sizeof...(cuda_api_P);
    template <int cuda_api_I> using cuda_api_parameter = typename cuda_api_nth<cuda_api_I, cuda_api_P...>::cuda_api_type;
};
#ifdef __cpp_noexcept_function_type
template <class... cuda_api_P> struct cuda_api_signature<void (*)(cuda_api_P...) noexcept> : cuda_api_signature<void (*)(cuda_api_P...)> {};
#endif
