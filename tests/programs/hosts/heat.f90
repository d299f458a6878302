! Heat on a plate. At STOP the runtime lists the floating-point flags that are set.
program heat
  implicit none
  real(8), allocatable :: plate(:, :)
  integer :: step
  allocate(plate(600, 600), source=0d0)
  plate(1, :) = 100
  do step = 1, 40
    !$omp parallel workshare
    plate(2:599, 2:599) = (plate(1:598, 2:599) + plate(3:600, 2:599) &
                           + plate(2:599, 1:598) + plate(2:599, 3:600)) / 4
    !$omp end parallel workshare
  end do
  print '(f16.6)', sum(plate)
  deallocate(plate)
  stop 3
end program
