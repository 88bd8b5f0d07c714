package delimited

// MaxPlainLength bounds a plain number, without its exponent, so that its digits are exact in a float64.
const MaxPlainLength = 15

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22}

// PlainNumber returns the short number that text starts with, and its length, which is 0 if there is
// none. It gives what [strconv.ParseFloat] does, faster.
func PlainNumber(all []byte, point byte) (value float64, length int) {
	text := all[:min(len(all), MaxPlainLength)]
	sign, marks, decimals, digits := 1.0, 0, 0, int64(0)
	if len(text) > 0 && text[0] == '-' {
		sign, marks, length = -1, 1, 1
	}
	for ; length < len(text) && text[length]-'0' <= 9; length++ {
		digits = 10*digits + int64(text[length]-'0')
	}
	if length < len(text) && text[length] == point {
		marks, length = marks+1, length+1
		for ; length < len(text) && text[length]-'0' <= 9; length, decimals = length+1, decimals+1 {
			digits = 10*digits + int64(text[length]-'0')
		}
	}
	if length == marks {
		return 0, 0
	}
	power, more := exponent(all[length:])
	switch power -= decimals; {
	case power <= 0 && -power < len(powersOfTen):
		return sign * float64(digits) / powersOfTen[-power], length + more
	case power > 0 && power < len(powersOfTen):
		return sign * float64(digits) * powersOfTen[power], length + more
	}
	return 0, 0
}

// exponent reads one as C prints it, such as e-07, and returns its length, which is 0 if there is none.
func exponent(text []byte) (power, length int) {
	if len(text) < 4 || text[0]|0x20 != 'e' || text[1] != '+' && text[1] != '-' || text[2]-'0' > 9 || text[3]-'0' > 9 {
		return 0, 0
	}
	if power = 10*int(text[2]-'0') + int(text[3]-'0'); text[1] == '-' {
		power = -power
	}
	return power, 4
}
