// Written by derive_constants.py.

#include "transform/legalize/math/sources.h"

namespace codegen::legalize {

const std::string_view kF32Constants = R"(
def word_bits() -> UINT { 32 }
def top_bit() -> UINT { 31 }
def sign_mask() -> UINT { 0x80000000 }
def fraction_bits() -> UINT { 23 }
def fraction_mask() -> UINT { 0x7fffff }
def hidden_bit() -> UINT { 0x800000 }
def upper_half_mask() -> UINT { 0xfffff000 }
def upper_half_rounder() -> UINT { 0x800 }
def epsilon() -> FLOAT { 1.1920929e-07 }
def least_normal() -> FLOAT { 1.1754944e-38 }
def greatest_with_normal_reciprocal() -> FLOAT { 8.507059e+37 }
def denormal_boost() -> FLOAT { 16777216.0 }
def denormal_boost_exponent() -> FLOAT { 24.0 }
def word_reciprocal() -> FLOAT { 2.3283064e-10 }
# A whole number's bits stand for it times 2^(exponent field - this).
def integer_bias() -> UINT { 150 }
# Adding one of these rounds to a whole number, and leaves it in the low bits.
def rounder() -> FLOAT { 12582912.0 }
def rounder_with_bias() -> FLOAT { 12583039.0 }
def rounder_with_two_biases() -> FLOAT { 12583166.0 }
def ln2() -> FLOAT { 0.6931472 }
def log2e() -> FLOAT { 1.442695 }
def ln2_high() -> FLOAT { 0.69314575 }
def ln2_low() -> FLOAT { 1.4286068e-06 }
def exp_limit() -> FLOAT { 105.0 }
def exp2_limit() -> FLOAT { 152.0 }
def expm1_lowest() -> FLOAT { -20.0 }
def expm1_highest() -> FLOAT { 89.0 }
def tanh_limit() -> FLOAT { 10.0 }
# Relative error of the result: 2^-26.0.
def exp_tail(x: FLOAT) -> FLOAT {
  0.49999997 + x * ( 0.16666538 + x * ( 0.041667745 + x * ( 0.008367294 + x * 0.0013837309)))
}
# Relative error of the result: 2^-26.4.
def exp2_tail(x: FLOAT) -> FLOAT {
  0.6931472 + x * ( 0.24022603 + x * ( 0.05550364 + x * ( 0.00962435 + x * (
  0.0013389144 + x * 0.00013640663))))
}
# Relative error of the result: 2^-25.2.
def sinh_tail(x: FLOAT) -> FLOAT {
  0.16666718 + x * ( 0.008330224 + x * 0.00020376549)
}
def root_half_bits() -> UINT { 0x3f3504f3 }
# Relative error of the result: 2^-25.0.
def log_tail(x: FLOAT) -> FLOAT {
  -0.4999999 + x * ( 0.33333954 + x * ( -0.25001827 + x * ( 0.1996196 + x * ( -0.16568418 + x * (
  0.149169 + x * ( -0.1432418 + x * 0.08760549))))))
}
def two_thirds() -> FLOAT { 0.6666667 }
def two_thirds_low() -> FLOAT { -1.9868216e-08 }
# Relative error of the result: 2^-36.8.
def atanh_tail(x: FLOAT) -> FLOAT {
  0.40000153 + x * ( 0.28547087 + x * 0.23419741)
}
def erf_limit() -> FLOAT { 3.92 }
# Relative error of the result: 2^-25.7.
def erf_numerator(x: FLOAT) -> FLOAT {
  1.1283791 + x * ( 0.19040816 + x * ( 0.052748945 + x * ( 0.0037656883 + x * (
  0.0002848841 + x * 2.0500713e-06))))
}
def erf_denominator(x: FLOAT) -> FLOAT {
  1.0 + x * ( 0.5020776 + x * ( 0.11410981 + x * ( 0.01496936 + x * (
  0.0011625524 + x * 3.809162e-05))))
}
def erfc_limit() -> FLOAT { 10.25 }
# Relative error of the result: 2^-27.3.
def erfc_numerator(x: FLOAT) -> FLOAT {
  1.0 + x * ( 1.2396324 + x * ( 0.732884 + x * ( 0.22982883 + x * 0.03292457)))
}
def erfc_denominator(x: FLOAT) -> FLOAT {
  1.0 + x * ( 2.3680122 + x * ( 2.40489 + x * ( 1.3277577 + x * ( 0.4073868 + x * 0.0583566))))
}
def two_over_pi() -> FLOAT { 0.63661975 }
def half_pi_0() -> FLOAT { 1.5707964 }
def half_pi_1() -> FLOAT { -4.371139e-08 }
def half_pi_2() -> FLOAT { -1.7151245e-15 }
def short_half_pi_0() -> FLOAT { 1.5708008 }
def short_half_pi_1() -> FLOAT { -4.4535846e-06 }
def short_half_pi_2() -> FLOAT { -8.706138e-10 }
def short_half_pi_3() -> FLOAT { 6.2228e-14 }
def short_half_pi_4() -> FLOAT { 5.721189e-18 }
def angle_limit() -> FLOAT { 6000.0 }
def angle_limit_fused() -> FLOAT { 100000.0 }
def quarter_pi_word() -> UINT { 0xc90fdaa2 }
def two_over_pi_word(i: UINT) -> UINT {
  select(i == 1, 0xa2f9836e, select(i == 2, 0x4e441529, select(i == 3, 0xfc2757d1,
  select(i == 4, 0xf534ddc0, select(i == 5, 0xdb629599, select(i == 6, 0x3c439041,
  select(i == 7, 0xfe5163ab, 0)))))))
}
# Relative error of the result: 2^-27.7.
def sin_tail(x: FLOAT) -> FLOAT {
  -0.16666654 + x * ( 0.008332087 + x * -0.0001950381)
}
# Relative error of the result: 2^-30.3.
def cos_tail(x: FLOAT) -> FLOAT {
  -0.5 + x * ( 0.04166664 + x * ( -0.0013887207 + x * 2.4419865e-05))
}
# Relative error of the result: 2^-27.5.
def asin_tail(x: FLOAT) -> FLOAT {
  0.16666754 + x * ( 0.074952535 + x * ( 0.045475777 + x * ( 0.024153419 + x * 0.042209648)))
}
# Relative error of the result: 2^-25.9.
def atan_tail(x: FLOAT) -> FLOAT {
  -0.33333167 + x * ( 0.19994137 + x * ( -0.14214204 + x * ( 0.10678926 + x * (
  -0.07580553 + x * ( 0.043553293 + x * ( -0.016581062 + x * 0.0029745663))))))
}
)";

const std::string_view kF64Constants = R"(
def word_bits() -> UINT { 64 }
def top_bit() -> UINT { 63 }
def sign_mask() -> UINT { 0x8000000000000000 }
def fraction_bits() -> UINT { 52 }
def fraction_mask() -> UINT { 0xfffffffffffff }
def hidden_bit() -> UINT { 0x10000000000000 }
def upper_half_mask() -> UINT { 0xfffffffff8000000 }
def upper_half_rounder() -> UINT { 0x4000000 }
def epsilon() -> FLOAT { 2.220446049250313e-16 }
def least_normal() -> FLOAT { 2.2250738585072014e-308 }
def greatest_with_normal_reciprocal() -> FLOAT { 4.49423283715579e+307 }
def denormal_boost() -> FLOAT { 9007199254740992.0 }
def denormal_boost_exponent() -> FLOAT { 53.0 }
def word_reciprocal() -> FLOAT { 5.421010862427522e-20 }
# A whole number's bits stand for it times 2^(exponent field - this).
def integer_bias() -> UINT { 1075 }
# Adding one of these rounds to a whole number, and leaves it in the low bits.
def rounder() -> FLOAT { 6755399441055744.0 }
def rounder_with_bias() -> FLOAT { 6755399441056767.0 }
def rounder_with_two_biases() -> FLOAT { 6755399441057790.0 }
def ln2() -> FLOAT { 0.6931471805599453 }
def log2e() -> FLOAT { 1.4426950408889634 }
def ln2_high() -> FLOAT { 0.6931471805598903 }
def ln2_low() -> FLOAT { 5.497923018708371e-14 }
def exp_limit() -> FLOAT { 747.0 }
def exp2_limit() -> FLOAT { 1077.0 }
def expm1_lowest() -> FLOAT { -40.0 }
def expm1_highest() -> FLOAT { 710.0 }
def tanh_limit() -> FLOAT { 20.0 }
# Relative error of the result: 2^-60.4.
def exp_tail(x: FLOAT) -> FLOAT {
  0.5 + x * ( 0.16666666666666677 + x * ( 0.041666666666666505 + x * (
  0.008333333333321433 + x * ( 0.0013888888888964088 + x * ( 0.00019841269886709917 + x * (
  2.4801587170171542e-05 + x * ( 2.755724354451702e-06 + x * ( 2.755740378677471e-07 + x * (
  2.5109293668650992e-08 + x * 2.087524755311161e-09)))))))))
}
# Relative error of the result: 2^-57.0.
def exp2_tail(x: FLOAT) -> FLOAT {
  0.6931471805599453 + x * ( 0.24022650695910172 + x * ( 0.055504108664824574 + x * (
  0.009618129107577159 + x * ( 0.0013333558145566706 + x * ( 0.00015403530478756602 + x * (
  1.5252734739479004e-05 + x * ( 1.3215424527788822e-06 + x * ( 1.0177655193449968e-07 + x * (
  7.075609475092076e-09 + x * 4.519482931905559e-10)))))))))
}
# Relative error of the result: 2^-60.0.
def sinh_tail(x: FLOAT) -> FLOAT {
  0.16666666666666669 + x * ( 0.008333333333332915 + x * ( 0.00019841269841590096 + x * (
  2.755731910807427e-06 + x * ( 2.5052130763870286e-08 + x * (
  1.6056678433634833e-10 + x * 7.776008380364615e-13)))))
}
def root_half_bits() -> UINT { 0x3fe6a09e667f3bcc }
# Relative error of the result: 2^-55.9.
def log_tail(x: FLOAT) -> FLOAT {
  -0.5000000000000003 + x * ( 0.33333333333332016 + x * ( -0.24999999999976139 + x * (
  0.20000000000425502 + x * ( -0.16666666671406435 + x * ( 0.14285714240375594 + x * (
  -0.12499999572124623 + x * ( 0.11111113292704022 + x * ( -0.10000020939419133 + x * (
  0.09090859729382379 + x * ( -0.0833273711921596 + x * ( 0.07692635342616452 + x * (
  -0.07152830290204144 + x * ( 0.06674078825881395 + x * ( -0.0615772157915326 + x * (
  0.05712507344727103 + x * ( -0.05921324560647908 + x * ( 0.06528784255446295 + x * (
  -0.053459884813413384 + x * 0.020392210413174728))))))))))))))))))
}
def two_thirds() -> FLOAT { 0.6666666666666666 }
def two_thirds_low() -> FLOAT { 3.700743415417188e-17 }
# Relative error of the result: 2^-66.3.
def atanh_tail(x: FLOAT) -> FLOAT {
  0.40000000000002256 + x * ( 0.28571428570099666 + x * ( 0.22222222519897006 + x * (
  0.1818178437008459 + x * ( 0.1538675716726943 + x * (
  0.1325682211864919 + x * 0.13196283662258604)))))
}
def erf_limit() -> FLOAT { 5.93 }
# Relative error of the result: 2^-54.9.
def erf_numerator(x: FLOAT) -> FLOAT {
  1.1283791670955126 + x * ( 0.22016452409477652 + x * ( 0.06612015848569007 + x * (
  0.006889131380578521 + x * ( 0.0008556215936819315 + x * ( 5.693903040199893e-05 + x * (
  3.900162544532811e-06 + x * ( 1.6946504795116334e-07 + x * ( 6.75941534728198e-09 + x * (
  1.7196601841356215e-10 + x * ( 3.3364643858191397e-12 + x * (
  2.226986140162726e-14 + x * 1.5714619666729943e-17)))))))))))
}
def erf_denominator(x: FLOAT) -> FLOAT {
  1.0 + x * ( 0.5284490626156143 + x * ( 0.13474715230379333 + x * ( 0.021985668704836606 + x * (
  0.0025646068082074806 + x * ( 0.00022608081719051342 + x * ( 1.549750739058368e-05 + x * (
  8.349574015810425e-07 + x * ( 3.515260611226118e-08 + x * ( 1.1244893466073356e-09 + x * (
  2.5492898942221767e-11 + x * ( 3.3192558084988067e-13 + x * 8.851648923008442e-16)))))))))))
}
def erfc_limit() -> FLOAT { 27.5 }
# Relative error of the result: 2^-54.1.
def erfc_numerator(x: FLOAT) -> FLOAT {
  1.0 + x * ( 2.1915067705977855 + x * ( 2.3758429108916714 + x * ( 1.6363682005591655 + x * (
  0.7813770442102114 + x * ( 0.2671635068035064 + x * ( 0.06540097340680374 + x * (
  0.011091166670054428 + x * ( 0.001191402822304694 + x * 6.266394877349421e-05))))))))
}
def erfc_denominator(x: FLOAT) -> FLOAT {
  1.0 + x * ( 3.319885937693284 + x * ( 5.121933040118766 + x * ( 4.848217578646418 + x * (
  3.1274651369717845 + x * ( 1.4418589347980655 + x * ( 0.4833087459342411 + x * (
  0.11697606030073959 + x * ( 0.01971411555724191 + x * (
  0.002111706520324954 + x * 0.00011106895731685891)))))))))
}
def two_over_pi() -> FLOAT { 0.6366197723675814 }
def half_pi_0() -> FLOAT { 1.5707963267948966 }
def half_pi_1() -> FLOAT { 6.123233995736766e-17 }
def half_pi_2() -> FLOAT { -1.4973849048591698e-33 }
def short_half_pi_0() -> FLOAT { 1.5707963276654482 }
def short_half_pi_1() -> FLOAT { -8.705515692000731e-10 }
def short_half_pi_2() -> FLOAT { -3.503434396954818e-19 }
def short_half_pi_3() -> FLOAT { -1.1351118598800146e-28 }
def short_half_pi_4() -> FLOAT { -8.722055577284117e-38 }
def angle_limit() -> FLOAT { 10000000.0 }
def angle_limit_fused() -> FLOAT { 1000000000.0 }
def quarter_pi_word() -> UINT { 0xc90fdaa22168c235 }
def two_over_pi_word(i: UINT) -> UINT {
  select(i == 1, 0xa2f9836e4e441529, select(i == 2, 0xfc2757d1f534ddc0,
  select(i == 3, 0xdb6295993c439041, select(i == 4, 0xfe5163abdebbc561,
  select(i == 5, 0xb7246e3a424dd2e0, select(i == 6, 0x6492eea09d1921c,
  select(i == 7, 0xfe1deb1cb129a73e, select(i == 8, 0xe88235f52ebb4484,
  select(i == 9, 0xe99c7026b45f7e41, select(i == 10, 0x3991d639835339f4,
  select(i == 11, 0x9c845f8bbdf9283b, select(i == 12, 0x1ff897ffde05980f,
  select(i == 13, 0xef2f118b5a0a6d1f, select(i == 14, 0x6d367ecf27cb09b7,
  select(i == 15, 0x4f463f669e5fea2d, select(i == 16, 0x7527bac7ebe5f17b,
  select(i == 17, 0x3d0739f78a5292ea, select(i == 18, 0x6bfb5fb11f8d5d08,
  select(i == 19, 0x56033046fc7b6bab, 0)))))))))))))))))))
}
# Relative error of the result: 2^-57.4.
def sin_tail(x: FLOAT) -> FLOAT {
  -0.16666666666666619 + x * ( 0.008333333333318977 + x * ( -0.00019841269827004419 + x * (
  2.7557312705901608e-06 + x * ( -2.505060222189117e-08 + x * 1.5887700075102132e-10))))
}
# Relative error of the result: 2^-60.1.
def cos_tail(x: FLOAT) -> FLOAT {
  -0.5 + x * ( 0.041666666666666574 + x * ( -0.001388888888886994 + x * (
  2.4801587286808843e-05 + x * ( -2.755731356611153e-07 + x * (
  2.087561491827882e-09 + x * -1.1353978359622504e-11)))))
}
# Relative error of the result: 2^-55.8.
def asin_tail(x: FLOAT) -> FLOAT {
  0.16666666666665383 + x * ( 0.0750000000034288 + x * ( 0.04464285682363048 + x * (
  0.030381959324676223 + x * ( 0.02237175369129622 + x * ( 0.01735976843700992 + x * (
  0.01388462600298168 + x * ( 0.012173092007417815 + x * ( 0.00651168803208011 + x * (
  0.019571561804293012 + x * ( -0.01629030914163767 + x * 0.03195633112260238))))))))))
}
# Relative error of the result: 2^-56.0.
def atan_tail(x: FLOAT) -> FLOAT {
  -0.33333333333333093 + x * ( 0.1999999999995544 + x * ( -0.1428571428280261 + x * (
  0.11111111013663717 + x * ( -0.09090907119492103 + x * ( 0.07692281189495462 + x * (
  -0.06666415019243256 + x * ( 0.05880592680356587 + x * ( -0.05253806100236008 + x * (
  0.04723295179454504 + x * ( -0.04221722475022419 + x * ( 0.03669361916927338 + x * (
  -0.02998571086949173 + x * ( 0.0220853180192994 + x * ( -0.013995142306562073 + x * (
  0.00726346845748393 + x * ( -0.002919400174926975 + x * ( 0.0008435058075327031 + x * (
  -0.000154801805894863 + x * 1.3489772772347722e-05))))))))))))))))))
}
)";

}  // namespace codegen::legalize
