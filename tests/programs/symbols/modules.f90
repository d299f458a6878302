! A module's procedure analyses a module's variable.
module physics
  use iso_c_binding
  implicit none
  real(c_double), target :: density(100) = 1
  interface
    integer(c_int) function analyze(name, addr, type_size, stride, approx) &
        bind(c, name='redspy_analyze_array')
      import
      character(kind=c_char) :: name(*)
      type(c_ptr), value :: addr
      integer(c_int32_t), value :: type_size, stride
      logical(c_bool), value :: approx
    end function
  end interface
contains
  subroutine inspect()
    if (analyze('density' // c_null_char, c_loc(density), 8, 8, .true._c_bool) /= 0) stop 1
  end subroutine
end module

program weather
  use physics
  call inspect()
end program
