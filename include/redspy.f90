! redspy for Fortran: see redspy(3). Compile this file with your program, and link with -lredspy.
module redspy
    use, intrinsic :: iso_c_binding
    implicit none
    private

    public :: redspy_array, redspy_result
    public :: redspy_analyze_array, redspy_analyze_range, redspy_analyze_regs, redspy_snapshot

    integer(c_int), parameter, public :: REDSPY_APPROX = 1, REDSPY_FLOAT = 2, REDSPY_SIGNED = 4

    type, bind(c) :: redspy_result
        integer(c_size_t) :: size = 48
        integer(c_int64_t) :: elements = 0, distinct = 0, adjacent = 0, largest_group = 0
        real(c_double) :: redundancy = 0
    end type

    ! The C functions. Their names and labels end in c_null_char.
    interface
        integer(c_int) function redspy_analyze_array(name, addr, type_size, stride, approx) bind(c)
            import
            character(kind=c_char), intent(in) :: name(*)
            type(c_ptr), value :: addr
            integer(c_int32_t), value :: type_size, stride
            logical(c_bool), value :: approx
        end function

        integer(c_int) function redspy_analyze_range(name, first, count, type_size, stride, &
                                                     flags, result) bind(c)
            import
            character(kind=c_char), intent(in) :: name(*)
            type(c_ptr), value :: first
            integer(c_size_t), value :: count, type_size, stride
            integer(c_int), value :: flags
            type(redspy_result), intent(inout), optional :: result
        end function

        integer(c_int) function redspy_snapshot(label) bind(c)
            import
            character(kind=c_char), intent(in) :: label(*)
        end function

        subroutine redspy_analyze_regs() bind(c)
        end subroutine
    end interface

    ! call redspy_array(name, values [, result]) takes a real or integer array of any rank.
    interface redspy_array
        module procedure of_double, of_float, of_int64, of_int32, of_int16, of_int8
    end interface

contains

    subroutine analyze(name, values, bits, flags, result)
        character(*), intent(in) :: name
        type(*), intent(in), target, contiguous :: values(..)
        integer, intent(in) :: bits
        integer(c_int), intent(in) :: flags
        type(redspy_result), intent(inout), optional :: result
        type(c_ptr) :: first
        integer(c_int) :: status

        first = c_null_ptr
        if (size(values, kind=c_size_t) > 0) first = c_loc(values)
        status = redspy_analyze_range(trim(name) // c_null_char, first, &
                                      size(values, kind=c_size_t), int(bits / 8, c_size_t), &
                                      0_c_size_t, flags, result)
    end subroutine

    subroutine of_double(name, values, result)
        character(*), intent(in) :: name
        real(c_double), intent(in), target, contiguous :: values(..)
        type(redspy_result), intent(inout), optional :: result
        call analyze(name, values, storage_size(values), REDSPY_APPROX, result)
    end subroutine

    subroutine of_float(name, values, result)
        character(*), intent(in) :: name
        real(c_float), intent(in), target, contiguous :: values(..)
        type(redspy_result), intent(inout), optional :: result
        call analyze(name, values, storage_size(values), REDSPY_APPROX, result)
    end subroutine

    subroutine of_int64(name, values, result)
        character(*), intent(in) :: name
        integer(c_int64_t), intent(in), target, contiguous :: values(..)
        type(redspy_result), intent(inout), optional :: result
        call analyze(name, values, storage_size(values), REDSPY_SIGNED, result)
    end subroutine

    subroutine of_int32(name, values, result)
        character(*), intent(in) :: name
        integer(c_int32_t), intent(in), target, contiguous :: values(..)
        type(redspy_result), intent(inout), optional :: result
        call analyze(name, values, storage_size(values), REDSPY_SIGNED, result)
    end subroutine

    subroutine of_int16(name, values, result)
        character(*), intent(in) :: name
        integer(c_int16_t), intent(in), target, contiguous :: values(..)
        type(redspy_result), intent(inout), optional :: result
        call analyze(name, values, storage_size(values), REDSPY_SIGNED, result)
    end subroutine

    subroutine of_int8(name, values, result)
        character(*), intent(in) :: name
        integer(c_int8_t), intent(in), target, contiguous :: values(..)
        type(redspy_result), intent(inout), optional :: result
        call analyze(name, values, storage_size(values), REDSPY_SIGNED, result)
    end subroutine

end module
