// The JVM lives on SIGSEGV: null checks in compiled code, safepoints and stack overflow.
import java.nio.ByteBuffer;
import java.util.stream.IntStream;

public class Workers {
    static int descend(int depth) {
        return descend(depth + 1) + 1;
    }

    static long work(int seed) {
        long sum = ByteBuffer.allocateDirect(1 << 20).capacity();
        for (int i = 0; i < 100000; i++) {
            int[] block = i % 10000 == 9999 ? null : new int[100 + seed];
            try {
                sum += block.length;
            } catch (NullPointerException expected) {
                sum++;
            }
        }
        return sum;
    }

    public static void main(String[] arguments) throws Exception {
        System.out.println(IntStream.range(0, 32).parallel().mapToLong(Workers::work).sum());
        try {
            descend(0);
        } catch (StackOverflowError expected) {
            System.out.println("overflow");
        }
        System.gc();
        System.out.println(new ProcessBuilder("sh", "-c", "exit 3").start().waitFor());
    }
}
