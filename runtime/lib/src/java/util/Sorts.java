package java.util;

/** The sorting algorithms: quicksort for primitives, and a stable merge sort for objects. */
final class Sorts {
    private static final int SHORT_RUN = 12;
    private static final int TRUSTED_DEPTH = 32;

    private Sorts() {}

    /** Takes the middle until partitions have been poor for too long, then places that no input can predict. */
    private static int pivotIndex(int from, int to, int depth) {
        return depth < TRUSTED_DEPTH ? (from + to) >>> 1
                                     : from + (int) ((System.nanoTime() * 0x9e3779b97f4a7c15L >>> 33) % (to - from));
    }

    static void quicksort(int[] array, int from, int to, int depth) {
        while (to - from > SHORT_RUN) {
            int pivot = array[pivotIndex(from, to, depth++)];
            int low = from;
            int high = to - 1;
            while (low <= high) {
                while (array[low] < pivot) low++;
                while (array[high] > pivot) high--;
                if (low <= high) {
                    int kept = array[low];
                    array[low++] = array[high];
                    array[high--] = kept;
                }
            }
            if (high - from < to - low) {
                quicksort(array, from, high + 1, depth);
                from = low;
            } else {
                quicksort(array, low, to, depth);
                to = high + 1;
            }
        }
        for (int i = from + 1; i < to; i++) {
            int moved = array[i];
            int hole = i;
            for (; hole > from && array[hole - 1] > moved; hole--) array[hole] = array[hole - 1];
            array[hole] = moved;
        }
    }

    static void quicksort(long[] array, int from, int to, int depth) {
        while (to - from > SHORT_RUN) {
            long pivot = array[pivotIndex(from, to, depth++)];
            int low = from;
            int high = to - 1;
            while (low <= high) {
                while (array[low] < pivot) low++;
                while (array[high] > pivot) high--;
                if (low <= high) {
                    long kept = array[low];
                    array[low++] = array[high];
                    array[high--] = kept;
                }
            }
            if (high - from < to - low) {
                quicksort(array, from, high + 1, depth);
                from = low;
            } else {
                quicksort(array, low, to, depth);
                to = high + 1;
            }
        }
        for (int i = from + 1; i < to; i++) {
            long moved = array[i];
            int hole = i;
            for (; hole > from && array[hole - 1] > moved; hole--) array[hole] = array[hole - 1];
            array[hole] = moved;
        }
    }

    /** A null comparator means the natural order. */
    static <T> int compare(T a, T b, Comparator<? super T> order) {
        return order == null ? ((Comparable<T>) a).compareTo(b) : order.compare(a, b);
    }

    /** The spare array must hold half of the range. */
    static <T> void mergeSort(T[] array, int from, int to, Comparator<? super T> order, T[] spare) {
        if (to - from <= SHORT_RUN / 2) {
            insertionSort(array, from, to, order);
            return;
        }
        int middle = (from + to) >>> 1;
        mergeSort(array, from, middle, order, spare);
        mergeSort(array, middle, to, order, spare);
        if (compare(array[middle], array[middle - 1], order) >= 0)
            return;
        int leftLength = middle - from;
        System.arraycopy(array, from, spare, 0, leftLength);
        int left = 0;
        try {
            for (int right = middle; left < leftLength && right < to; from++) {
                T a = array[right];
                T b = spare[left];
                if ((order == null ? ((Comparable<T>) a).compareTo(b) : order.compare(a, b)) < 0) {
                    array[from] = a;
                    right++;
                } else {
                    array[from] = b;
                    left++;
                }
            }
        } finally {
            // Even if a comparison throws, no element is lost.
            System.arraycopy(spare, left, array, from, leftLength - left);
        }
    }

    private static <T> void insertionSort(T[] array, int from, int to, Comparator<? super T> order) {
        for (int i = from + 1; i < to; i++) {
            T moved = array[i];
            for (int at = i; at > from && compare(moved, array[at - 1], order) < 0; at--) {
                array[at] = array[at - 1];
                array[at - 1] = moved;
            }
        }
    }
}
