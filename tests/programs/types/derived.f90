! Allocatable components, in a module's variable and in an array of a derived type.
module ocean
  implicit none
  type float
    real(8) :: depth, speed
    integer(8) :: basin, phase
  end type
  type column
    real(4), allocatable :: salt(:)
  end type
  type model
    real(8), allocatable :: heat(:, :)
    type(float), allocatable :: floats(:)
    type(column), allocatable :: columns(:)
  end type
  type(model) :: sea
end module

program derived
  use ocean
  implicit none
  integer :: i
  allocate (sea%heat(1000, 1000), sea%floats(300000), sea%columns(2000))
  call random_number(sea%heat)
  do i = 1, size(sea%columns)
    allocate (sea%columns(i)%salt(100))
    call random_number(sea%columns(i)%salt)
  end do
  call random_number(sea%floats%depth)
  call random_number(sea%floats%speed)
  sea%floats%basin = int(sea%floats%depth * 7, 8)
  sea%floats%phase = int(sea%floats%speed * 3, 8)
end program
