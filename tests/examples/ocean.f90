! A land mask and a temperature field.
!
!     gfortran -g "$(pkg-config --variable=includedir redspy)/redspy.f90" ocean.f90 \
!         $(pkg-config --libs redspy) && ./a.out
program ocean
    use, intrinsic :: iso_c_binding
    use redspy
    implicit none
    integer, allocatable, target :: land(:, :)
    real(c_double), allocatable :: temperature(:, :)
    type(redspy_result) :: result

    allocate(land(200, 100), temperature(200, 100))
    land = 0
    land(1:10, :) = 1
    temperature = 4
    temperature(:, 1) = 15

    call redspy_array('temperature', temperature, result)
    print '(i0, a)', result%distinct, ' temperatures'

    ! The C functions are there too.
    if (redspy_analyze_array('land' // c_null_char, c_loc(land), 4, 0, .false._c_bool) /= 0) stop 1
    if (redspy_snapshot('end' // c_null_char) /= 0) stop 1
    call redspy_analyze_regs()
end program
