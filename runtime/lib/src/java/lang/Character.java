package java.lang;

import java.io.Serializable;
import oopvm.VM;

public final class Character implements Serializable, Comparable<Character> {
    public static final char MIN_VALUE = '\0';
    public static final char MAX_VALUE = '\uffff';
    public static final int MIN_RADIX = 2;
    public static final int MAX_RADIX = 36;
    public static final int MAX_CODE_POINT = 0x10ffff;
    public static final int SIZE = 16;
    public static final int BYTES = 2;
    public static final Class<Character> TYPE = Class.getPrimitiveClass('C');

    // Sets of general categories, with one bit for each GUnicodeType.
    private static final int LOWERCASE = 1 << 5;
    private static final int UPPERCASE = 1 << 9;
    private static final int LETTERS = 0x1f << 5;
    private static final int MARKS = 1 << 10 | 1 << 12;
    private static final int DIGITS = 1 << 13;
    private static final int LETTER_NUMBERS = 1 << 14;
    private static final int CONNECTORS = 1 << 16;
    private static final int CURRENCIES = 1 << 23;
    private static final int SEPARATORS = 0x7 << 27;

    private static final Character[] CACHE = new Character[128];

    static {
        for (char c = 0; c < CACHE.length; c++) CACHE[c] = new Character(c);
    }

    private final char value;

    public Character(char value) {
        this.value = value;
    }

    public static Character valueOf(char value) {
        return value < 128 ? CACHE[value] : new Character(value);
    }

    public char charValue() {
        return value;
    }

    public boolean equals(Object other) {
        return other instanceof Character that && value == that.value;
    }

    public int hashCode() {
        return value;
    }

    public static int hashCode(char value) {
        return value;
    }

    public int compareTo(Character other) {
        return value - other.value;
    }

    public static int compare(char a, char b) {
        return a - b;
    }

    public String toString() {
        return String.valueOf(value);
    }

    public static String toString(char c) {
        return String.valueOf(c);
    }

    public static String toString(int codePoint) {
        return new String(toChars(codePoint));
    }

    private static boolean isIn(int codePoint, int categories) {
        return isValidCodePoint(codePoint) && (1 << VM.unicodeType(codePoint) & categories) != 0;
    }

    public static boolean isDigit(char c) {
        return c < 0x80 ? c >= '0' && c <= '9' : isIn(c, DIGITS);
    }

    public static boolean isDigit(int codePoint) {
        return isIn(codePoint, DIGITS);
    }

    public static boolean isLetter(char c) {
        return c < 0x80 ? (c | 32) >= 'a' && (c | 32) <= 'z' : isIn(c, LETTERS);
    }

    public static boolean isLetter(int codePoint) {
        return isIn(codePoint, LETTERS);
    }

    public static boolean isLetterOrDigit(char c) {
        return isIn(c, LETTERS | DIGITS);
    }

    public static boolean isLetterOrDigit(int codePoint) {
        return isIn(codePoint, LETTERS | DIGITS);
    }

    public static boolean isAlphabetic(int codePoint) {
        return isIn(codePoint, LETTERS | LETTER_NUMBERS);
    }

    public static boolean isUpperCase(char c) {
        return c < 0x80 ? c >= 'A' && c <= 'Z' : isIn(c, UPPERCASE);
    }

    public static boolean isUpperCase(int codePoint) {
        return isIn(codePoint, UPPERCASE);
    }

    public static boolean isLowerCase(char c) {
        return c < 0x80 ? c >= 'a' && c <= 'z' : isLowerCase((int) c);
    }

    public static boolean isLowerCase(int codePoint) {
        return codePoint == '\u00aa' || codePoint == '\u00ba' || isIn(codePoint, LOWERCASE);
    }

    public static boolean isSpaceChar(char c) {
        return isIn(c, SEPARATORS);
    }

    public static boolean isWhitespace(char c) {
        return isWhitespace((int) c);
    }

    public static boolean isWhitespace(int codePoint) {
        if (codePoint < 0x80)
            return codePoint <= ' ' && (codePoint >= 0x1c || codePoint >= '\t' && codePoint <= '\r');
        boolean nonBreaking = codePoint == 0xa0 || codePoint == 0x2007 || codePoint == 0x202f;
        return !nonBreaking && isIn(codePoint, SEPARATORS);
    }

    public static boolean isISOControl(char c) {
        return c < ' ' || c >= 0x7f && c <= 0x9f;
    }

    public static boolean isJavaIdentifierStart(char c) {
        return isIn(c, LETTERS | LETTER_NUMBERS | CONNECTORS | CURRENCIES);
    }

    public static boolean isJavaIdentifierPart(char c) {
        return isJavaIdentifierStart(c) || isIn(c, DIGITS | MARKS) || isISOControl(c) && !isWhitespace(c);
    }

    public static char toUpperCase(char c) {
        return (char) toUpperCase((int) c);
    }

    public static int toUpperCase(int codePoint) {
        if (codePoint < 0x80)
            return codePoint >= 'a' && codePoint <= 'z' ? codePoint - 32 : codePoint;
        return isValidCodePoint(codePoint) ? VM.unicodeUpper(codePoint) : codePoint;
    }

    public static char toLowerCase(char c) {
        return (char) toLowerCase((int) c);
    }

    public static int toLowerCase(int codePoint) {
        if (codePoint < 0x80)
            return codePoint >= 'A' && codePoint <= 'Z' ? codePoint + 32 : codePoint;
        return isValidCodePoint(codePoint) ? VM.unicodeLower(codePoint) : codePoint;
    }

    public static int getNumericValue(char c) {
        return digit((int) c, MAX_RADIX);
    }

    public static int getNumericValue(int codePoint) {
        return digit(codePoint, MAX_RADIX);
    }

    public static int digit(char c, int radix) {
        return digit((int) c, radix);
    }

    public static int digit(int codePoint, int radix) {
        int digit;
        if (codePoint >= '0' && codePoint <= '9')
            digit = codePoint - '0';
        else if ((codePoint | 32) >= 'a' && (codePoint | 32) <= 'z')
            digit = (codePoint | 32) - 'a' + 10;
        else
            digit = isValidCodePoint(codePoint) ? VM.unicodeDigit(codePoint) : -1;
        return digit < radix && radix >= MIN_RADIX && radix <= MAX_RADIX ? digit : -1;
    }

    public static char forDigit(int digit, int radix) {
        if (digit < 0 || digit >= radix || radix < MIN_RADIX || radix > MAX_RADIX)
            return '\0';
        return (char) (digit < 10 ? '0' + digit : 'a' + digit - 10);
    }

    public static boolean isValidCodePoint(int codePoint) {
        return codePoint >= 0 && codePoint <= MAX_CODE_POINT;
    }

    public static boolean isSupplementaryCodePoint(int codePoint) {
        return codePoint > MAX_VALUE && codePoint <= MAX_CODE_POINT;
    }

    public static boolean isBmpCodePoint(int codePoint) {
        return codePoint >>> 16 == 0;
    }

    public static boolean isSurrogate(char c) {
        return (c & 0xf800) == 0xd800;
    }

    public static boolean isHighSurrogate(char c) {
        return (c & 0xfc00) == 0xd800;
    }

    public static boolean isLowSurrogate(char c) {
        return (c & 0xfc00) == 0xdc00;
    }

    public static boolean isSurrogatePair(char high, char low) {
        return isHighSurrogate(high) && isLowSurrogate(low);
    }

    public static int charCount(int codePoint) {
        return codePoint > MAX_VALUE ? 2 : 1;
    }

    public static int toCodePoint(char high, char low) {
        return 0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00);
    }

    public static int codePointAt(CharSequence text, int index) {
        char c = text.charAt(index);
        if (c < 0xd800 || index + 1 == text.length() || !isSurrogatePair(c, text.charAt(index + 1)))
            return c;
        return toCodePoint(c, text.charAt(index + 1));
    }

    public static char[] toChars(int codePoint) {
        if (!isValidCodePoint(codePoint))
            throw new IllegalArgumentException(String.format("Not a valid Unicode code point: 0x%X", codePoint));
        if (codePoint <= MAX_VALUE)
            return new char[] {(char) codePoint};
        return new char[] {(char) (0xd800 + ((codePoint - 0x10000) >> 10)), (char) (0xdc00 + (codePoint & 0x3ff))};
    }
}
