package oopvm;

import java.util.Arrays;
import java.util.function.IntPredicate;

/** The backtracking matcher behind String's split, matches and replaceAll. A compiled pattern is immutable. */
public final class Regex {
    /** One attempt's text and groups. Group n spans groups[2n] to groups[2n + 1], which are -1 while it is unset. */
    static final class Match {
        final String text;
        final int[] groups;

        Match(String text, int groupCount) {
            this.text = text;
            groups = new int[2 * groupCount];
            Arrays.fill(groups, -1);
        }
    }

    /**
     * A piece of a pattern. It offers each place where it can end to the rest of the pattern, until one is accepted.
     */
    interface Term {
        boolean match(Match match, int at, IntPredicate rest);
    }

    /** Programs tend to use the same few patterns in a loop. */
    private static final Regex[] RECENT = new Regex[16];

    private final String source;
    private final Term term;
    private final int groupCount;

    private Regex(String source) {
        RegexParser parser = new RegexParser(source);
        this.source = source;
        term = parser.parse();
        groupCount = parser.groupCount;
    }

    public static Regex compile(String source) {
        int slot = source.hashCode() & RECENT.length - 1;
        Regex regex = RECENT[slot];
        if (regex == null || !regex.source.equals(source))
            RECENT[slot] = regex = new Regex(source);
        return regex;
    }

    public boolean matches(String text) {
        return term.match(new Match(text, groupCount), 0, end -> end == text.length());
    }

    /** Returns the groups of the first match that starts at or after the index, or null. */
    int[] find(String text, int from) {
        Match match = new Match(text, groupCount);
        IntPredicate accept = end -> {
            match.groups[1] = end;
            return true;
        };
        for (int start = from; start <= text.length(); start++) {
            if (term.match(match, start, accept)) {
                match.groups[0] = start;
                return match.groups;
            }
            if (start < text.length() && text.codePointAt(start) > Character.MAX_VALUE)
                start++;
        }
        return null;
    }

    public String replace(String text, String replacement, boolean all) {
        StringBuilder result = new StringBuilder();
        int copied = 0;
        for (int[] groups = find(text, 0); groups != null;) {
            expand(replacement, text, groups, result.append(text, copied, groups[0]));
            copied = groups[1];
            groups = all ? find(text, copied > groups[0] ? copied : copied + 1) : null;
        }
        return result.append(text, copied, text.length()).toString();
    }

    private void expand(String replacement, String text, int[] groups, StringBuilder result) {
        for (int i = 0; i < replacement.length(); i++) {
            char c = replacement.charAt(i);
            if (c != '\\' && c != '$') {
                result.append(c);
                continue;
            }
            if (++i == replacement.length())
                throw new IllegalArgumentException(c == '$' ? "Illegal group reference: group index is missing"
                                                            : "character to be escaped is missing");
            if (c == '\\') {
                result.append(replacement.charAt(i));
                continue;
            }
            int group = Character.digit(replacement.charAt(i), 10);
            if (group < 0)
                throw new IllegalArgumentException("Illegal group reference");
            for (int digit; i + 1 < replacement.length()
                    && (digit = Character.digit(replacement.charAt(i + 1), 10)) >= 0 && 10 * group + digit < groupCount;
                    i++)
                group = 10 * group + digit;
            if (group >= groupCount)
                throw new IndexOutOfBoundsException("No group " + group);
            if (groups[2 * group] >= 0)
                result.append(text, groups[2 * group], groups[2 * group + 1]);
        }
    }

    /** Matches one code point of a set. Its repetitions need no recursion. */
    static final class Single implements Term {
        final IntPredicate set;

        Single(IntPredicate set) {
            this.set = set;
        }

        private int step(String text, int at) {
            if (at >= text.length())
                return -1;
            int c = text.codePointAt(at);
            return !set.test(c) ? -1 : c > Character.MAX_VALUE ? at + 2 : at + 1;
        }

        public boolean match(Match match, int at, IntPredicate rest) {
            int end = step(match.text, at);
            return end >= 0 && rest.test(end);
        }

        Term repeated(int min, int max, boolean lazy) {
            return (match, at, rest) -> {
                int count = 0;
                for (int end;; count++, at = end) {
                    if (lazy && count >= min && rest.test(at))
                        return true;
                    if (count == max || (end = step(match.text, at)) < 0)
                        break;
                }
                for (; !lazy && count >= min; count--) {
                    if (rest.test(at))
                        return true;
                    at -= at >= 2 && match.text.codePointAt(at - 2) > Character.MAX_VALUE ? 2 : 1;
                }
                return false;
            };
        }
    }

    static Term sequence(Term first, Term second) {
        return (match, at, rest) -> first.match(match, at, middle -> second.match(match, middle, rest));
    }

    static Term either(Term first, Term second) {
        return (match, at, rest) -> first.match(match, at, rest) || second.match(match, at, rest);
    }

    static Term repeat(Term term, int min, int max, boolean lazy) {
        if (term instanceof Single single)
            return single.repeated(min, max, lazy);
        return (match, at, rest) -> repeat(term, min, max, lazy, match, at, rest);
    }

    /** Repeats, greedily and without recursion, a term that has at most one way to match at any place. */
    static Term repeatUnambiguous(Term term, int min, int max) {
        return (match, at, rest) -> {
            int[] starts = {at, 0};
            int[] end = new int[1];
            // Refusing each end undoes its captures. The last repetition is then matched again, to keep its own.
            IntPredicate note = found -> (end[0] = found) < 0;
            int count = 0;
            for (; count < max; starts[++count] = end[0]) {
                end[0] = -1;
                term.match(match, starts[count], note);
                if (count == 0 && end[0] == at)
                    return repeat(term, min, max, false, match, at, rest);
                if (end[0] <= starts[count])
                    break;
                if (count + 1 == starts.length)
                    starts = Arrays.copyOf(starts, 2 * starts.length);
            }
            for (; count >= min; count--) {
                if (count == 0 ? rest.test(at) : term.match(match, starts[count - 1], rest))
                    return true;
            }
            return false;
        };
    }

    private static boolean repeat(Term term, int min, int max, boolean lazy, Match match, int at, IntPredicate rest) {
        if (lazy && min <= 0 && rest.test(at))
            return true;
        // An empty repetition ends the loop, which would otherwise never advance.
        if (max > 0
                && term.match(match, at,
                        end -> end == at ? rest.test(at) : repeat(term, min - 1, max - 1, lazy, match, end, rest)))
            return true;
        return !lazy && min <= 0 && rest.test(at);
    }

    /** Keeps the term's first way of matching, and never tries another. */
    static Term atomic(Term term) {
        return (match, at, rest) -> {
            int[] first = new int[1];
            return term.match(match, at, end -> {
                first[0] = end;
                return true;
            }) && rest.test(first[0]);
        };
    }

    static Term capture(Term term, int group) {
        return (match, at, rest) -> term.match(match, at, end -> {
            int oldStart = match.groups[2 * group];
            int oldEnd = match.groups[2 * group + 1];
            match.groups[2 * group] = at;
            match.groups[2 * group + 1] = end;
            if (rest.test(end))
                return true;
            match.groups[2 * group] = oldStart;
            match.groups[2 * group + 1] = oldEnd;
            return false;
        });
    }

    static Term backReference(int group, boolean ignoreCase) {
        return (match, at, rest) -> {
            if (2 * group >= match.groups.length || match.groups[2 * group] < 0)
                return false;
            int length = match.groups[2 * group + 1] - match.groups[2 * group];
            return match.text.regionMatches(ignoreCase, at, match.text, match.groups[2 * group], length)
                    && rest.test(at + length);
        };
    }

    static Term lookAhead(Term term, boolean wanted) {
        return (match, at, rest) -> term.match(match, at, end -> true) == wanted && rest.test(at);
    }

    /** The term can match no more than the given number of characters. */
    static Term lookBehind(Term term, boolean wanted, int reach) {
        return (match, at, rest) -> {
            boolean found = false;
            for (int start = at; start >= 0 && at - start <= reach && !found; start--)
                found = term.match(match, start, end -> end == at);
            return found == wanted && rest.test(at);
        };
    }
}
